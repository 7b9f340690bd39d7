"""Celery tasks and the outside world: GitHub, git, builds, the agent, wording."""
