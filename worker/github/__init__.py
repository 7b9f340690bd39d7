"""GitHub: the App's tokens, the REST calls that the bot makes, and its limits."""
