"""A look: read one pull request, decide, push, and bring comments and checks up to date."""
