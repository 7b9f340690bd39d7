"""The front doors: webhook, setup page, health and command line."""
