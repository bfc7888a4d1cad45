"""Listing and downloading a run's artifacts."""

from datetime import timedelta
from itertools import repeat
from zipfile import ZipFile

import pytest

from bot.github import artifacts
from bot.github.errors import NotFound, StorageBlocked, Unanswered
from tests.github.connecting import connect


@pytest.fixture
def api(story):
    return connect(story)


@pytest.fixture
def run(story):
    return story.nightly.run("failure")


def content(api, artifact, **limit):
    with artifacts.download(api, artifact, **limit) as file:
        return file.read()


def test_a_zip_and_a_raw_file_arrive_whole(story, api, run):
    run.upload("junit", {"a/report.xml": "<testsuite/>"})
    run.upload("score.json", '{"score": 1}')
    story.hub.max_page = 1

    zipped, raw = artifacts.of_run(api, run.id)

    with artifacts.download(api, zipped) as file, ZipFile(file) as archive:
        assert archive.read("a/report.xml") == b"<testsuite/>"
        assert archive.infolist()[0].flag_bits & 8  # written as a stream, as on GitHub
    assert (raw.name, raw.size, content(api, raw)) == ("score.json", 12, b'{"score": 1}')


def test_of_two_with_one_name_the_later_upload_wins_whatever_its_id(story, api, run):
    first_ended = story.clock.now()
    story.wait(hours=1)
    run.rerun("success").upload("junit", "second")
    run.upload("junit", "first", at=first_ended)
    listed = artifacts.of_run(api, run.id)

    assert [content(api, each) for each in artifacts.latest(listed)] == [b"second"]
    assert [content(api, each) for each in artifacts.latest(listed, first_ended)] == [b"first"]


def test_running_all_jobs_again_removes_the_earlier_artifacts(api, run):
    run.upload("junit", "first")
    [listed] = artifacts.of_run(api, run.id)
    run.rerun(failed_only=False)

    assert artifacts.of_run(api, run.id) == []
    with pytest.raises(NotFound):
        content(api, listed)


def test_an_expired_artifact_is_listed_and_cannot_be_downloaded(story, api, run):
    run.upload("junit", "x", kept=timedelta(days=1))
    [fresh] = artifacts.of_run(api, run.id)
    story.wait(days=1)
    [expired] = artifacts.of_run(api, run.id)

    assert (fresh.expired, expired.expired) == (False, True)
    for artifact in (fresh, expired):
        with pytest.raises(NotFound, match="has expired"):
            content(api, artifact)


def test_one_that_is_listed_as_too_large_is_refused_with_no_request(story, api, run):
    run.upload("wheels", "x").size = artifacts.MAX_DOWNLOAD + 1
    [listed] = artifacts.of_run(api, run.id)
    asked = len(story.hub.requests)

    with pytest.raises(artifacts.TooLarge, match="wheels is larger than the limit of 512 MiB"):
        content(api, listed)
    assert len(story.hub.requests) == asked


def test_the_limit_holds_when_the_listed_size_is_wrong(api, run):
    run.upload("exact", b"x" * 1000)
    run.upload("endless", lambda: repeat(b"x" * 300))
    exact, endless = artifacts.of_run(api, run.id)

    assert len(content(api, exact, limit=1000)) == 1000
    with pytest.raises(artifacts.TooLarge):
        content(api, endless, limit=1000)


@pytest.mark.parametrize(
    ("trouble", "error"),
    [
        (lambda hub: hub.garble("GET", "/blobs/*"), Unanswered),
        (lambda hub: hub.block_storage("drop"), Unanswered),
        (lambda hub: hub.block_storage("page"), StorageBlocked),
    ],
)
def test_a_download_that_went_wrong_can_be_tried_again(story, api, run, trouble, error):
    run.upload("junit", "report")
    trouble(story.hub)
    [listed] = artifacts.of_run(api, run.id)

    with pytest.raises(error):
        content(api, listed)
    story.hub.heal()
    assert content(api, listed) == b"report"
