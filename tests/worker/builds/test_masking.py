"""The values of setup's variables reach no log."""

import random

from tests.worker.builds.bench import never
from worker.builds.masking import Mask, secrets

INDEX = "https://builder:p%40ss-word@index.example/simple"


def test_values_are_masked_before_the_log_is_read_or_kept(anywhere, monkeypatch):
    monkeypatch.setenv("INDEX", INDEX)
    monkeypatch.setenv("NPM_TOKEN", "c4n4ry")
    monkeypatch.setenv("QUIET", "true")
    anywhere.configure(setup_variables="INDEX,NPM_TOKEN,QUIET")
    tell = 'echo "a.c:1:1: error: $INDEX $NPM_TOKEN $QUIET"'
    for fields in ({"setup": (f"{tell}; false",)}, {"setup": (f"{tell} > ~/left",)}):
        result = anywhere.build("cat ~/left; false", files={"a.c": "a\n"}, **fields)
        assert [found.message for found in result.reading.diagnostics] == ["[secret] [secret] true"]
        assert "c4n4ry" not in repr(result)
        [log] = anywhere.settings.data_dir.glob("**/1/slots/0/root/log")
        assert "c4n4ry" not in log.read_text()
    plan = anywhere.plan("true", **fields)
    with anywhere.builder.workspace(anywhere.commit({"a": ""}), plan, never) as workspace:
        assert workspace.run("cat ~/left", seconds=30).output.endswith("[secret] [secret] true\n")


def test_reports_are_masked_too(bench, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", "c4n4ry")
    bench.configure(setup_variables="NPM_TOKEN")
    report = '<testsuite><testcase name="t"><failure message="bad TOKEN"/></testcase></testsuite>'
    setup = ('sed "s/TOKEN/$NPM_TOKEN/" template > ~/left',)
    fields = {"files": {"template": report}, "setup": setup, "reports": ("junit.xml",)}
    result = bench.build("cp ~/left junit.xml; false", **fields)
    assert [found.message for found in result.reading.diagnostics] == ["bad [secret]"]


def test_the_spellings_that_tools_print_are_masked():
    mask = Mask(secrets({"INDEX": INDEX, "PEM": "first line\n second <line>", "T": "a/b c+d&e"}))
    spellings = ["p@ss-word", "p%40ss-word", "YnVpbGRlcjpwQHNzLXdvcmQ", "first line"]
    spellings += ["second &lt;line&gt;", "a%2Fb%20c%2Bd%26e"]
    assert mask.text(" ".join(spellings)).split() == ["[secret]"] * len(spellings)
    assert mask.text("builder at index.example") == "builder at index.example"


def test_a_stream_is_masked_alike_however_it_is_cut():
    chance = random.Random(1)
    for _ in range(2000):
        values = ["".join(chance.choices("ab", k=chance.randint(2, 6))) for _ in range(2)]
        data = "".join(chance.choices("abc", [4, 4, 1], k=40)).encode()
        cuts = sorted(chance.sample(range(41), 8))
        pieces = [data[start:end] for start, end in zip([0, *cuts], [*cuts, 40], strict=True)]
        assert b"".join(Mask(values).stream(pieces)) == Mask(values).data(data)
