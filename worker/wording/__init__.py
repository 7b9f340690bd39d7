"""Every word that the bot writes on GitHub. The sentences are in `templates/`."""
