"""The manual keeps up with the code, stays short, and has no dead link."""

import re
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from bot.commands.verbs import VERBS
from bot.config import Settings
from docs.generate import pages

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
MARKDOWN = MarkdownIt("commonmark").enable("table")


@cache
def tokens(page):
    return MARKDOWN.parse(page.read_text())


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (one.attrs.get("href") or one.attrs.get("src") for one in inline)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """The anchors that GitHub makes of the page's headings."""
    found = tokens(page)
    headings = [found[i + 1].content for i, one in enumerate(found) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(target, page):
    path, _, anchor = target.partition("#")
    file = page.parent / path if path else page
    return file.exists() and (not anchor or anchor in anchors(file))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_anchors_resolve(page):
    assert [target for target in links(page) if not resolves(target, page)] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    linked = {ROOT / target for target in links(readme)}
    assert [page for page in others if page not in linked] == []


def test_the_pages_that_other_files_name_exist():
    folders = ("bot", "benchmarks", "config", "deploy", "issue_templates", "tests/live", ".ci")
    files = [*ROOT.iterdir(), *(file for name in folders for file in (ROOT / name).rglob("*"))]
    named = {
        target
        for file in files
        if file.is_file() and file.suffix != ".pyc" and "demo" not in file.relative_to(ROOT).parts
        for target in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text("latin-1"))
    }
    assert named
    assert [target for target in named if not resolves(target, ROOT / "README.md")] == []


def test_the_generated_reference_is_current():
    stale = [page.name for page, text in pages().items() if page.read_text() != text]
    assert stale == [], "run: python -m docs.generate"


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("reference/environment.md", [name.upper() for name in Settings.model_fields]),
        ("reference/templates.md", [file.name for file in ROOT.glob("issue_templates/*.md")]),
        ("guide/commands.md", [f"/bot {verb}" for verb in VERBS]),
    ],
)
def test_the_written_pages_have_every_name(page, names):
    text = (ROOT / "docs" / page).read_text()
    assert [name for name in names if not re.search(f"`{re.escape(name)}[` ]", text)] == []


def test_the_manual_is_under_20_000_words_outside_the_reference():
    prose = [page for page in PAGES if page.parent.name != "reference" and page.stem != "CHANGELOG"]
    assert sum(len(page.read_text().split()) for page in prose) < 20_000
