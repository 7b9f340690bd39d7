"""The gates as a state machine: `decide(state, snapshot)` gives the next step, and does nothing.

Read `decide`, then `opening`, `judging`, `proposals` and `approvals` for the method itself.
"""
