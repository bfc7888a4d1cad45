"""The daemon takes up edited files, and goes on with the old ones while one is broken."""

import pytest

from tests.service.driving import driving

WATCH = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}


def test_an_edit_is_taken_up_once_the_file_has_stopped_changing(story):
    story.hub.repo("lab/net").workflow("nightly.yml")
    with driving(story) as driver:
        story.configure({"watches": [{"repo": "lab/*", "workflow": "*"}]})
        driver.daemon.settle()
        assert [watch.name for watch in driver.bot.watches] == ["nightly"]
        driver.daemon.settle()
        assert [watch.name for watch in driver.bot.watches] == ["lab-net-nightly"]
        assert driver.status("lab-net-nightly").state == "new"


@pytest.mark.parametrize("name", ["bot.yml", "mine.md", "rules.yml"])
def test_a_broken_file_leaves_the_old_config_running_until_it_is_mended(story, name, caplog):
    (story.folder / "mine.md").write_text("---\ntitle: Mine\n---\n")
    (story.folder / "rules.yml").write_text("rules: []\n")
    story.configure({"rules": "rules.yml", "watches": [WATCH | {"issue": {"template": "mine.md"}}]})
    path = story.folder / name
    sound = path.read_text()
    with driving(story) as driver:
        path.write_text("{% [")
        story.red_night()
        driver.run(minutes=3)
        assert f"{name}:1" in driver.daemon.health().config_problem
        assert caplog.text.count("the old one still runs") == 1
        assert (story.issue.title, driver.daemon.health().problems) == ("Mine", ())
        path.write_text(sound)
        driver.run(step=1, seconds=2)
        assert driver.daemon.health().config_problem == ""
