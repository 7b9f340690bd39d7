"""The Mikado method, with no I/O: graphs, commands, diagnostics and the gates."""
