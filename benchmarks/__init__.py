"""The measurements in docs/performance.md. Each module's `run` yields (label, figure)."""
