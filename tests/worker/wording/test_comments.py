import dataclasses
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import worker.wording.failures  # noqa: F401 (its messages are checked too)
from mikado.commit_messages import compose
from mikado.model.messages import Plain, Problem, Reply, name_of
from mikado.model.messages.gates import AboutAttempt
from mikado.model.messages.replies import Answer
from mikado.model.snapshot import Post, Thread
from worker.wording import comments, markdown, markers
from worker.wording.standing import Standing

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
pieces = [*"`*_[]()<>!#@&\\|~$-+=:/.\n\r 1a機\x00", "```", "@me", "#1", "<!--", "http://", "12. "]
awkward = st.lists(st.sampled_from(pieces), max_size=12).map("".join)


def kinds_of(base):
    return [kind for child in base.__subclasses__() for kind in (child, *kinds_of(child))]


def test_every_message_is_worded_by_a_macro_that_takes_its_fields():
    fields = {name_of(member): [] for enum in kinds_of(Plain) for member in enum}
    for kind in set(kinds_of(Reply)) - {Problem, AboutAttempt}:
        fields[name_of(kind)] = [field.name for field in dataclasses.fields(kind)]
    assert {name: list(comments.macro(name, {}).arguments) for name in fields} == fields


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
    post = Post("reply", "7/0", tuple(Answer.HELP for _ in range(50)), command="7")
    body = comments.write(post, Standing(Thread(1, "work", "main")))
    assert len(body.encode()) < 65_536
    assert "**Next:**" in body[-500:]
    assert markers.read(body).answers == "7"
