"""How many tests Mocha, AVA, tap, tape, uvu and Jasmine ran. Their errors are read as stacks."""

from mikado.diagnostics.findings import Rule, tally

_FIGURE = r"\d{1,9}"


RULES = (
    Rule(  # Mocha
        rf"  (?P<passed>{_FIGURE}) passing \(\w+\)(?:\n  \d+ pending)?"
        rf"(?:\n  (?P<failed>{_FIGURE}) failing)?$",
        tally,
    ),
    Rule(rf"  (?P<passed>{_FIGURE}) tests? passed$", tally),  # AVA, which says so only if all did
    Rule(rf"# tests (?P<total>{_FIGURE})\n# pass  (?P<passed>{_FIGURE})$", tally),  # tape
    Rule(rf"  Total: +(?P<total>{_FIGURE})\n  Passed: +(?P<passed>{_FIGURE})$", tally),  # uvu
    Rule(  # tap
        rf"# \{{ total: \d+, pass: (?P<passed>{_FIGURE})(?:, fail: (?P<failed>{_FIGURE}))?", tally
    ),
    Rule(  # Jasmine
        rf"(?P<total>{_FIGURE}) specs?, (?P<failed>{_FIGURE}) failures?"
        rf"(?:, (?P<skipped>{_FIGURE}) pending specs?)?$",
        tally,
    ),
)
