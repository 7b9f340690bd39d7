import ast
import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mikado.commands import VERBS
from mikado.commit_messages import compose
from mikado.model.snapshot import Message, Post, Thread
from worker.wording import comments, markdown, markers
from worker.wording.standing import Standing

ROOT = Path(__file__).parents[3]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
pieces = [*"`*_[]()<>!#@&\\|~$-+=:/.\n\r 1a機\x00", "```", "@me", "#1", "<!--", "http://", "12. "]
awkward = st.lists(st.sampled_from(pieces), max_size=12).map("".join)


def messages_in_the_source():
    """Each call that names a message, with the facts that it passes."""
    name_at = {"Refusal": 0, "Outage": 0, "say": 0, "ask": 1, "hold": 2, "tell": 1}
    for path in [*ROOT.glob("mikado/gates/**/*.py"), *ROOT.glob("worker/reconcile/*.py")]:
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call):
                function = getattr(call.func, "attr", getattr(call.func, "id", ""))
                name = call.args[name_at[function] :][:1] if function in name_at else []
                if name and isinstance(name[0], ast.Constant):
                    facts = {keyword.arg for keyword in call.keywords} - {"kind"}
                    yield (
                        name[0].value,
                        facts | ({"attempt", "scope"} if function == "hold" else set()),
                    )


def test_every_message_has_wording_that_takes_its_facts():
    found = list(messages_in_the_source())
    assert len(found) > 80
    for name, facts in found:
        macro = comments.macro(name, {})
        assert facts - {None} <= set(macro.arguments), name


def test_the_manual_lists_every_command():
    manual = (ROOT / "docs/commands.md").read_text()
    assert [verb for verb in VERBS if f"`{verb}" not in manual] == []


@seeded
@given(awkward)
def test_text_renders_as_text_or_code_and_refers_to_nobody(text):
    written = str(markdown.text(text))
    tokens = parser.parse(written)
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    for child in (child for token in tokens for child in token.children or ()):
        assert child.type in ("text", "code_inline")
        assert child.type != "text" or not re.search(r"@\w|#\d|://", child.content)


@seeded
@given(awkward)
def test_nothing_closes_a_fence_or_a_code_span(text):
    assert [t.type for t in parser.parse(f"{markdown.block(text, 30)}\n\n# After")][:2] == [
        "fence",
        "heading_open",
    ]
    [inline] = parser.parseInline(str(markdown.code(text)))
    assert [child.type for child in inline.children] == ["code_inline"]


@seeded
@given(awkward, awkward)
def test_text_in_a_commit_message_adds_no_line_and_refers_to_nobody(subject, body):
    message = compose(f"feat: {subject}", f"Why: {body}", node="N1")
    assert len(message.splitlines()) == 5
    assert not re.search(r"@\w|#\d|\x00", message)


def test_any_number_of_answers_fit_one_comment_with_the_next_step_and_the_marker():
    post = Post("reply", "7/0", tuple(Message("help") for _ in range(50)), command="7")
    body = comments.write(post, Standing(Thread(1, "work", "main")))
    assert len(body.encode()) < 65_536
    assert "**Next:**" in body[-500:]
    assert markers.read(body).answers == "7"
