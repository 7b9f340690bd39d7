"""The REST and GraphQL endpoints that the stand-in serves."""
