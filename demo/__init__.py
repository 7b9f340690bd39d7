"""A local stand-in for GitHub and sample projects, for the demo and the tests."""
