"""The `date` filter, with Moment's format tokens as create-an-issue has them. Always in UTC."""

import calendar
import re
from datetime import UTC, datetime, timedelta

from markupsafe import Markup

_LOCAL = {
    "LT": "h:mm A",
    "LTS": "h:mm:ss A",
    "L": "MM/DD/YYYY",
    "l": "M/D/YYYY",
    "LL": "MMMM D, YYYY",
    "ll": "MMM D, YYYY",
    "LLL": "MMMM D, YYYY h:mm A",
    "lll": "MMM D, YYYY h:mm A",
    "LLLL": "dddd, MMMM D, YYYY h:mm A",
    "llll": "ddd, MMM D, YYYY h:mm A",
}


def format_date(value: object, pattern: str = "YYYY-MM-DDTHH:mm:ssZ") -> Markup:
    """Formats a datetime, an ISO string, or milliseconds since the epoch."""
    if isinstance(value, int | float):
        value = datetime.fromtimestamp(value / 1000, UTC)
    elif isinstance(value, str) and value:
        value = datetime.fromisoformat(value)
    if not isinstance(value, datetime):
        return Markup()
    moment = value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    tokens = _tokens(moment)
    names = "|".join(sorted([*tokens, *_LOCAL], key=len, reverse=True))

    def substitute(match: re.Match[str]) -> str:
        if match[0] in _LOCAL:
            return format_date(moment, _LOCAL[match[0]])
        return tokens.get(match[0]) or match[1] or match[2] or ""

    return Markup(re.sub(rf"\[([^\[\]]*)\]|\\(.)|{names}", substitute, str(pattern)))


def _tokens(at: datetime) -> dict[str, str]:
    iso, day_of_year, weekday = at.isocalendar(), at.timetuple().tm_yday, at.isoweekday() % 7
    saturday = at + timedelta(days=6 - weekday)  # an American week belongs to its last day's year
    numbers = {
        "M": at.month,
        "D": at.day,
        "H": at.hour,
        "h": at.hour % 12 or 12,
        "k": at.hour or 24,
        "m": at.minute,
        "s": at.second,
        "W": iso.week,
        "w": (saturday.timetuple().tm_yday + 6) // 7,
    }
    tokens = {token * 2: f"{number:02}" for token, number in numbers.items()}
    numbers |= {"d": weekday, "Q": (at.month + 2) // 3, "DDD": day_of_year}
    tokens |= {f"{token}o": _ordinal(numbers[token]) for token in ("M", "D", "W", "w", "Q", "DDD")}
    numbers |= {"E": iso.weekday, "e": weekday, "Y": at.year, "YYYY": at.year, "GGGG": iso.year}
    numbers |= {"gggg": saturday.year, "X": int(at.timestamp()), "x": int(at.timestamp() * 1000)}
    tokens |= {token: str(number) for token, number in numbers.items()}
    tokens |= {"S" * size: f"{at.microsecond:06}"[:size] for size in (1, 2, 3)}
    month, day = calendar.month_name[at.month], calendar.day_name[at.weekday()]
    half = "PM" if at.hour >= 12 else "AM"
    return tokens | {
        "YY": f"{at.year % 100:02}",
        "DDDD": f"{day_of_year:03}",
        "MMMM": month,
        "MMM": month[:3],
        "dddd": day,
        "ddd": day[:3],
        "dd": day[:2],
        "A": half,
        "a": half.lower(),
        "Z": "+00:00",
        "ZZ": "+0000",
        "z": "UTC",
    }


def _ordinal(number: int) -> str:
    last = 0 if 11 <= number % 100 <= 13 else number % 10
    return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
