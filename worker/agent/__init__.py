"""The optional agent: a model with sandboxed tools, or a coding agent's command line."""
