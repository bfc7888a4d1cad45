"""`bot report`: a period in review, in Markdown."""

from typing import Annotated

import typer

from bot.cli import session
from bot.cli.output import AsJson, note, print_json, say
from bot.cli.period import Since, parse_period
from bot.core.durations import format_duration
from bot.core.errors import BadInput, Refused


def report(
    since: Since = "7d",
    send: Annotated[
        bool, typer.Option("--send", help="Also post it to the URLs in BOT_NOTIFY_URLS.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Review the week across all watches, in Markdown, without asking GitHub.

    Example: bot report --since 14d --send
    """
    from bot.fleet.review import as_markdown, review
    from bot.notify.delivery import check_notify_urls, send_report
    from bot.render.templates import Templates

    now, (settings, config) = session.clock.now(), session.load()
    period = parse_period(since, now)
    if send:
        if not settings.notify_urls:
            raise BadInput("--send has nowhere to post; set BOT_NOTIFY_URLS")
        check_notify_urls(settings)
    with session.stored() as (store, watches):
        found = review(store, watches, now, period)
    text = as_markdown(found, Templates(config.templates, config.folder, config.dashboard_url))
    print_json(found.as_json()) if as_json else say(text)
    if period > config.history:
        note(f"The bot keeps runs for {format_duration(config.history)}; older ones are missing.")
    if send:
        if refused := send_report(settings.notify_urls, "Nightly health report", text):
            positions = ", ".join(map(str, refused))
            raise Refused(f"URL {positions} of BOT_NOTIFY_URLS did not take the report")
        note("The report was sent.")
