"""The template variables for a dispatch or a re-run."""

from markupsafe import Markup

from bot.core.writes import Write
from bot.render.templates import Data


def write_data(write: Write) -> Data:
    return {
        "kind": write.kind,
        "at": write.at,
        "outcome": write.outcome,
        "url": Markup(write.url),
        "refusal": write.refusal,
        "automatic": write.automatic,
    }
