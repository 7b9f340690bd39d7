"""The types that the gates work with: state, commands, verdicts, jobs and messages."""
