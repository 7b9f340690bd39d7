"""From a push to a landed leaf or an open gate."""
