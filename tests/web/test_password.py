"""What the password opens, and which is the right one."""

from tests.web.test_privacy import LISTS, private_nightly, seen
from tests.web.visiting import LOGIN, PASSWORD, visit, watching


def test_the_password_opens_everything_and_without_it_only_health_and_public_badges(story):
    private_nightly(story)
    watching(story, "gpu", "skunk", "unreadable")
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    story.poll_all()
    with visit(story) as client:
        for path in (*LISTS, "/watches/skunk", "/badge/skunk.svg"):
            refusal = client.get(path)
            assert refusal.status_code == 401
            assert refusal.headers["www-authenticate"].startswith("Basic")
            assert "skunk" in client.get(path, auth=LOGIN).text
        assert "acme/unreadable" in client.get("/watches/unreadable", auth=LOGIN).text
        assert client.get("/badge/gpu.svg").status_code == 200
        assert client.get("/healthz").status_code == 200
        assert list(seen(client, "skunk").values()) == list(seen(client, "absent").values())


def test_a_wrong_or_malformed_password_is_refused(story):
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    with visit(story) as client:
        for login in (("a", ""), ("a", PASSWORD[:-1]), ("a", PASSWORD + "x"), (PASSWORD, "")):
            assert client.get("/", auth=login).status_code == 401
        for header in (b"Basic", b"Basic !!!", b"Basic \xff\xfe", b"Bearer x", b"Basic YQ=="):
            assert client.get("/", headers={b"authorization": header}).status_code == 401


def test_with_no_password_set_none_is_right(story):
    private_nightly(story)
    watching(story, "skunk")
    story.poll_all()
    with visit(story) as client:
        for login in (("", ""), ("a", "None")):
            assert client.get("/api/watches", auth=login).json() == {"watches": []}
