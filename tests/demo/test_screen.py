import io

from rich.console import Console

from demo.screen import Screen, readable


def test_folds_stay_closed_and_pictures_and_dead_links_are_left_out():
    body = (
        "See [shop.py:1](http://127.0.0.1:9/demo/shop/blob/abc/shop.py#L1).\n"
        "```mermaid\nflowchart TD\n```\n"
        "<details><summary>The <b>log</b></summary>\n\n"
        "````\n</details>\n```\nhidden\n````\n</details>\n"
        "```\n<details><summary>kept</summary>\n```"
    )
    assert readable(body).split() == [
        *("See", "shop.py:1.", "*▸", "The", "log*"),
        *("```", "<details><summary>kept</summary>", "```"),
    ]


def test_text_from_a_repository_stays_text():
    output = io.StringIO()
    screen = Screen(Console(file=output, force_terminal=False))
    screen.answered("reply", "\x1b[2Jwiped")
    screen.log(["abc1234 [bold]subject\x1b]0;title\x07"])
    assert "\x1b" not in output.getvalue()
    assert "[bold]subject" in output.getvalue()
