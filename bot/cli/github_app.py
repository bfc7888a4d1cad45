"""`bot app create`: registers the GitHub App by manifest."""

import re
import secrets
import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from bot.cli.help import PlainCommand
from bot.cli.output import note, say
from bot.core.errors import BadInput, BotError

if TYPE_CHECKING:
    from bot.github.manifest import NewApp
    from bot.github.transport import Transport

MAX_NAME = 34  # GitHub's limit
PATIENCE = 3600  # seconds; GitHub gives the whole flow an hour

commands = typer.Typer(help="Set the bot up as a GitHub App.", no_args_is_help=True)


@commands.command(cls=PlainCommand)
def create(
    org: Annotated[
        str | None, typer.Option(help="The organisation that owns the App. Default: you.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="Its name, which you can still change on GitHub's form.")
    ] = None,
    webhook_url: Annotated[
        str | None,
        typer.Option(help="Where GitHub can reach `bot serve`. Without it, the bot only polls."),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Let other accounts than its owner install it.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Of the local page. 0 takes any free port.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the link to open.")
    ] = False,
    bisect_branch: Annotated[
        bool,
        typer.Option("--bisect-branch", help="Also ask for Contents: write, for `bisect.branch`."),
    ] = False,
    fix: Annotated[
        bool,
        typer.Option("--fix", help="Also ask for Contents and Pull requests: write, for `fix`."),
    ] = False,
    pull_requests: Annotated[
        bool,
        typer.Option(
            "--pull-requests", help="Also ask for Pull requests: write, to comment on them."
        ),
    ] = False,
) -> None:
    """Register a GitHub App in the browser, and save its credentials in this folder.

    Example: bot app create --org acme --webhook-url https://ci-bot.example.com
    """
    import webbrowser

    from bot.config import app_files, load_settings
    from bot.github.manifest import apps_page, manifest
    from bot.github.transport import Transport
    from bot.web.registration import registration_app
    from bot.web.server import serving

    if org is not None and not re.fullmatch(r"[\w-]+", org, re.ASCII):
        raise BadInput(f"{org!r} is not an organisation; write its name as in its URL")
    settings = load_settings()
    homepage = f"{settings.web_url}/{org or ''}"
    described = manifest(
        _name(name, org),
        homepage,
        _endpoint(webhook_url),
        public=public,
        scratch_branch=bisect_branch,
        fix=fix,
        comments=pull_requests,
    )
    app_files.check_room(settings, webhook=bool(webhook_url))
    apps, state = apps_page(settings.web_url, org), secrets.token_hex(16)
    transport = Transport(settings.github_api_url, network=settings.network)
    outcome: Future[NewApp] = Future()
    pages = registration_app(
        f"{apps}/new", described, state, lambda code: _finish(transport, code, apps, outcome)
    )
    with transport.http, serving(pages, "127.0.0.1", port) as url:
        link = f"{url}/start?state={state}"
        note(f"Open this link, and confirm on GitHub:\n  {link}")
        if not no_browser:  # on a thread, since opening some browsers lasts until they are closed
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        try:
            app = outcome.result(PATIENCE)
        except TimeoutError:
            raise BotError("GitHub did not come back within an hour; start again") from None
    if settings.token:
        note("To keep the issues filed with the token, put its login in `issue.previous_authors`.")
    note("Install the App on the repositories to watch, then run `bot check`:")
    say(app.install_url)


def _finish(transport: "Transport", code: str, apps: str, outcome: "Future[NewApp]") -> str:
    """Runs when the browser comes back. The link for installing; raises BotError."""
    from bot.config import app_files
    from bot.github.errors import NotSent, Unanswered
    from bot.github.manifest import convert

    try:
        app = convert(transport, code)
        key_file = app_files.save(app.id, app.key, app.webhook_secret)
    except (NotSent, Unanswered) as error:  # the code may still be good
        note(problem := f"{error}. Reload the page in the browser to try again.")
        raise BotError(problem) from None
    except BotError as error:
        lost = BotError(f"{error}. If the App is listed at {apps}, delete it; then start again")
        if not outcome.done():
            outcome.set_exception(lost)
        raise lost from None
    note(f"Created {app.slug}. Saved {key_file} and {app_files.ENV_FILE}, readable by you alone.")
    outcome.set_result(app)
    return app.install_url


def _name(given: str | None, org: str | None) -> str:
    """No two Apps on one GitHub may share a name."""
    if given is None:
        return f"nightly-health-{org or secrets.token_hex(3)}"[:MAX_NAME]
    if not 0 < len(given.strip()) <= MAX_NAME:
        raise BadInput(f"an App's name has 1 to {MAX_NAME} characters")
    return given.strip()


def _endpoint(url: str | None) -> str | None:
    if url is None:
        return None
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise BadInput(f"{url!r} is not a webhook URL; write it like https://HOST/webhook")
    return (parts if parts.path.strip("/") else parts._replace(path="/webhook")).geturl()
