"""Plans that people wrote without the bot: `read_plan` reads one, `extend` adds it to a graph."""
