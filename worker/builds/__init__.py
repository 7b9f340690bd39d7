"""Building a commit in a sandbox. `builder.Builder` is the way in."""
