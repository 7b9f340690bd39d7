"""Checks of an installation. Each failure comes with its fix."""
