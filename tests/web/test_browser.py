"""The pages in Chromium: layout, contrast, the keyboard, and staying current on a wall."""

import pytest

from tests.web.fleet import a_month
from tests.web.visiting import PASSWORD, find_chromium, visit

pytestmark = pytest.mark.browser

# The lowest WCAG contrast of any visible text against the nearest background behind it.
LOWEST_CONTRAST = """() => {
  const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const light = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) =>
      (v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("#page *")]
    .filter((e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
    .map((e) => light(getComputedStyle(e).color) / light(behind(e)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # only the dev extra has it

    program = find_chromium()
    assert program, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.clock.install()
        yield page


def test_both_pages_fit_and_can_be_read_on_every_screen(story, page):
    a_month(story)
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))  # the policy's, too
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    with visit(story) as client:
        for path in ("/", "/watches/wheels"):
            page.goto(str(client.base_url.join(path)))
            for width in (320, 390, 800, 1100, 1920, 3840):
                page.set_viewport_size({"width": width, "height": 900})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            backgrounds = set()
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                assert page.evaluate(LOWEST_CONTRAST) >= 4.5
                backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert len(backgrounds) == 2
        assert complaints == []
        assert {url.startswith(str(client.base_url)) for url in requests} == {True}
        page.set_viewport_size({"width": 390, "height": 900})
        newest = page.locator(".whole .cell").last.bounding_box()
        assert 0 < newest["x"] < 390 - newest["width"]


def tab_to(page, text):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == text:
            return
    raise AssertionError(f"the keyboard does not reach {text!r}")


def test_a_keyboard_reaches_the_excerpt_and_a_refresh_keeps_its_place(story, page):
    story.red_night()
    story.poll_once()
    with visit(story) as client:
        page.goto(str(client.base_url))
        tab_to(page, "nightly")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        tab_to(page, "Excerpt from the log")
        page.keyboard.press("Enter")
        story.red_night()
        story.poll_once()
        page.clock.fast_forward(30_000)
        page.locator(".reason", has_text="run 2 failed").wait_for()
        assert page.locator("pre").is_visible()
        assert page.evaluate("document.activeElement.tagName") == "SUMMARY"


def test_a_wall_stays_current_and_says_when_the_bot_is_gone(story, page):
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    story.night()
    story.poll_once()
    with visit(story) as client:
        page.goto(str(client.base_url.copy_with(username="wall", password=PASSWORD)))
        assert page.title().startswith("All is well")
        story.red_night()
        story.poll_once()
        page.clock.fast_forward(30_000)
        page.get_by_role("heading", name="1 of 1 watch needs attention").wait_for()
        assert page.get_by_role("alert").count() == 0
    page.clock.fast_forward(30_000)
    assert "This page is stale" in page.get_by_role("alert").inner_text()
    assert page.get_by_role("rowheader").is_visible()
