"""From a build's log to its errors, and from the errors to the nodes worth proposing."""
