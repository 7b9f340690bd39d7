"""Work that takes long (builds, the agent, the model), done outside any look."""
