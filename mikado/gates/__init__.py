"""The gates as a state machine: `decide(state, snapshot)` gives the next step, and does nothing.

Each layer uses only those below it: `decide`, `verbs`, `commands`, `progress`, `automation`,
`judge`, `branch`, `transaction`.
"""
