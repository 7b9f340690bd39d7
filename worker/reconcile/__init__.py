"""Bringing one thread up to date: load it, decide, apply the step, and report."""
