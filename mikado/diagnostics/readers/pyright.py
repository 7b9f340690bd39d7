"""Pyright."""

from mikado.diagnostics.findings import Rule, finding

RULES = (
    Rule(
        r" *+(?P<path>[^\n:]++):(?P<line>\d+):(?P<column>\d+) - "
        r"(?P<severity>error|warning|information): "
        r"(?P<message>.*(?:\n  (?![^\n:]++:\d+:\d+ - ).*){0,20})",
        finding(),
    ),
)
