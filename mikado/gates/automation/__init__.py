"""What the bot does at levels 2 and 3, and the referee that judges it."""
