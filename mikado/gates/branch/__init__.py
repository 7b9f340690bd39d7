"""The branch's commits: the baseline, what came after it, reverts and graph commits."""
