"""The pages in Chromium: layout, contrast, the keyboard, and staying current on a wall."""

import pytest

from bot.demo.standin import Job
from tests.story import broken
from tests.web.fleet import a_month
from tests.web.visiting import PASSWORD, failure_pages, find_chromium, visit, watching

pytestmark = pytest.mark.browser

PAGES = ("/", "/failures", "/runners", "/report", "/watches/bandwidth", "/watches/collectives")
# The controls that are too small for a finger. A link inside a sentence may be lower than the rest,
# and a plot's points are as wide as there is room for.
SMALL_TARGETS = """() => [...document.querySelectorAll("a[href], button, summary, [type=search]")]
  .filter((e) => !e.closest("svg") && e.checkVisibility())
  .filter((e) => e.offsetHeight < (getComputedStyle(e).display === "inline" ? 24 : 44))
  .map((e) => e.outerHTML)"""
MISSED_POINTS = """(plot) => [...plot.querySelectorAll("circle")].filter((point) => {
  const box = point.getBoundingClientRect();
  const hit = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return hit.closest("a") !== point.closest("a");
}).length"""
TAB_STOPS = """() => [...document.querySelectorAll("a[href], button, summary, input, [tabindex]")]
  .filter((e) => e.tabIndex >= 0 && e.checkVisibility()).length"""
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
  return Math.min(...[...document.querySelectorAll("#page :not(title)")]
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


def test_every_page_fits_and_can_be_read_on_every_screen(story, page):
    a_month(story)
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))  # the policy's, too
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    with visit(story) as client:
        for path in ("/runners?name=node-1", failure_pages(client)[0], *PAGES):
            page.goto(str(client.base_url.join(path)))
            page.set_viewport_size({"width": 390, "height": 900})
            assert page.evaluate(SMALL_TARGETS) == []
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


def test_a_tap_opens_the_nearest_point_and_a_keyboard_crosses_a_page_quickly(story, page):
    a_month(story)
    page.set_viewport_size({"width": 320, "height": 900})
    with visit(story) as client:
        page.goto(str(client.base_url.join("/watches/bandwidth")))
        page.locator(".series").first.scroll_into_view_if_needed()
        assert page.locator(".series").first.evaluate(MISSED_POINTS) == 0
        page.goto(str(client.base_url.join("/watches/collectives")))
        assert page.evaluate(TAB_STOPS) <= 35
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert page.evaluate("document.activeElement.id") == "main"
        page.locator("#grid").focus()
        for key in ("ArrowLeft", "ArrowLeft", "ArrowDown"):
            page.keyboard.press(key)
        assert page.evaluate("document.activeElement.title") == "run 29: failed"
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.get_by_role("link", name="how to reproduce it").click()
        page.locator("#commands .copy").first.click()
        page.get_by_role("button", name="Copied").wait_for()
        assert page.evaluate("navigator.clipboard.readText()").startswith("bot brief collectives ")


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


def test_after_back_the_search_box_says_what_the_list_is_filtered_by(story, page):
    story.poll_once()
    with visit(story) as client:
        page.goto(str(client.base_url))
        for words in ("night", "nothing"):
            page.get_by_role("searchbox").fill(words)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        for words in ("night", ""):
            page.go_back()
            assert page.get_by_role("searchbox").input_value() == words
            assert page.get_by_role("rowheader").count() == 1


def test_a_refresh_keeps_the_rows_in_view_and_what_is_being_typed(story, page):
    names = [f"w{number:02}" for number in range(14)]
    watching(story, *names)
    flows = [story.hub.repo(f"acme/{name}").workflow("nightly.yml") for name in names]
    for flow in flows:
        flow.run(jobs=[Job()])
    story.poll_all()
    page.set_viewport_size({"width": 390, "height": 700})
    with visit(story) as client:
        page.goto(str(client.base_url))
        page.get_by_role("searchbox").fill("half a wo")
        page.evaluate("document.documentElement.style.overflowAnchor = 'none'")  # as in Safari
        row = page.locator("#watch-w06")
        row.evaluate("row => row.scrollIntoView({block: 'center'})")
        before = row.bounding_box()["y"]
        flows[-1].run(jobs=[broken()])
        story.poll_all()
        page.clock.fast_forward(30_000)
        page.get_by_text("New failure", exact=True).wait_for()
        assert page.locator(".name").all_inner_texts() == [names[-1], *names[:-1]]
        assert row.bounding_box()["y"] == pytest.approx(before, abs=1)
        assert page.evaluate("document.activeElement.value") == "half a wo"


@pytest.mark.parametrize("plain_http", [False, True])
def test_one_click_copies_the_badges_markdown_without_the_password(story, page, plain_http):
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    story.poll_once()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with visit(story) as client:
        home = str(client.base_url).rstrip("/")
        login = client.base_url.copy_with(username="wall", password=PASSWORD)
        page.goto(str(login.join("/watches/nightly?jobs=2")))
        page.evaluate("window.clipboard = navigator.clipboard")
        if plain_http:
            page.evaluate("delete Navigator.prototype.clipboard")
        page.get_by_role("button", name="Copy Markdown").click()
        page.get_by_role("button", name="Copied").wait_for()
        copied = page.evaluate("clipboard.readText()")
    assert copied == f"[![nightly]({home}/badge/nightly.svg)]({home}/watches/nightly)"
