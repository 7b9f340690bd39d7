"""Sources of verdicts on a commit."""
