"""Verdicts from a repository's own CI."""
