"""An issue in another repository links nothing in the watched one, and keeps its code."""

import pytest

from bot.render.markdown import without_backlinks

URL = "https://github.com/a/b/issues/1"


@pytest.mark.parametrize(
    "text",
    [
        "`CODE` and TEXT, `` ` CODE ``",
        "TEXT\n\n```text\nCODE\n\n`\nCODE\n```\nTEXT",
        "- TEXT\r\n  ~~~\r\n  CODE\r\n  ~~~\r\n\r\nTEXT\n\n    CODE",
        "\\` TEXT \\` `CODE`",
        "` TEXT\n\nTEXT `",
        "`CODE\nCODE` TEXT `CODE`",
        "<summary>` TEXT `</summary>",
    ],
)
@pytest.mark.parametrize(
    ("link", "quiet"), [("a/b#1", "a/b#\u20601"), (URL, URL.replace("//", "//redirect."))]
)
def test_only_what_is_outside_code_is_rewritten(text, link, quiet):
    text = text.replace("CODE", link)
    found = without_backlinks(text.replace("TEXT", link), "https://github.com")
    assert found == text.replace("TEXT", quiet)
