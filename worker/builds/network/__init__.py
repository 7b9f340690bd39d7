"""Setup's network: a loopback of its own, on which the worker listens and connects onward."""
