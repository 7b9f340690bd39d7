"""Work that takes long (builds, the agent, the model), done outside the lock of any thread."""
