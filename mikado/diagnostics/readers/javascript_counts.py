"""How many tests the less common JavaScript runners ran. Their errors are read as stacks."""

from mikado.diagnostics.findings import Rule, tally

_FIGURE = r"\d{1,9}"


RULES = (
    Rule(rf"  (?P<passed>{_FIGURE}) tests? passed$", tally),  # AVA, which says so only if all did
    Rule(rf"# tests (?P<total>{_FIGURE})\n# pass  (?P<passed>{_FIGURE})$", tally),  # tape
    Rule(rf"  Total: +(?P<total>{_FIGURE})\n  Passed: +(?P<passed>{_FIGURE})$", tally),  # uvu
    Rule(  # tap
        rf"# \{{ total: \d+, pass: (?P<passed>{_FIGURE})(?:, fail: (?P<failed>{_FIGURE}))?", tally
    ),
    Rule(  # tap before version 18, which counts files
        rf"1\.\.(?P<total>{_FIGURE})\n(?:# failed (?P<failed>{_FIGURE}) .*\n)?"
        r"(?:# skip: .*\n)?# time=",
        tally,
    ),
    Rule(rf"Asserts: +\W*(?P<passed>{_FIGURE}) passed\W*, \W*(?:\d+ skip\W*, \W*)?of ", tally),
    Rule(  # QUnit
        rf"# pass (?P<passed>{_FIGURE})\n# skip \d+\n# todo \d+\n# fail (?P<failed>{_FIGURE})$",
        tally,
    ),
    Rule(rf"(?P<passed>{_FIGURE}) tests? complete(?: \(.*\))?\nTest duration", tally),  # lab
    Rule(  # Bun
        rf" +(?P<passed>{_FIGURE}) pass\n(?: +\d+ (?:skip|todo)\n)* +(?P<failed>{_FIGURE}) fail$",
        tally,
    ),
    Rule(  # Jasmine
        rf"(?P<total>{_FIGURE}) specs?, (?P<failed>{_FIGURE}) failures?"
        rf"(?:, (?P<skipped>{_FIGURE}) pending specs?)?$",
        tally,
    ),
)
