"""From an attempt and its errors to nodes that can each land green, in order."""
