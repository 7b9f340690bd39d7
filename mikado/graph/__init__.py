"""The graph file: `reader` parses it, `edit` changes it and `drawing` shows it."""
