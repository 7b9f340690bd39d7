"""What the bot stores, in git and in Redis, and in which format."""
