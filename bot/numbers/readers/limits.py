"""How much the readers take in, and the errors with which they refuse an input."""

MAX_VALUES = 20_000  # kept from one log or artifact
MAX_FOUND = 10 * MAX_VALUES  # looked at, before `only` chooses among them
MAX_DOCUMENT_BYTES = 64 * 1024**2  # JSON and CSV are read whole; other text streams
MAX_HISTORY_BYTES = 128 * 1024**2  # of a dashboard's data.js; GitHub takes no file over 100 MiB
MAX_HELD_BYTES = 32 * 1024**2  # of one table, or of the JSON in a log
MAX_PRINTED_DOCUMENTS = 50_000  # of JSON in a log, that may be results
MAX_DEPTH = 20  # of JSON
# A small cell or item takes far more memory than its text, so these are counted before parsing.
MAX_CELLS = 500_000  # of a CSV file
MAX_JSON_ITEMS = 4_000_000
MAX_JSON_KEYS = 2_000_000
MAX_JSON_CONTAINERS = 1_000_000  # objects and lists


class Unreadable(Exception):
    """A file cannot be read. The message says why, and is put after the file's name."""


class PastLimit(Unreadable):
    """A file is sound, but too large to be read."""


class TooMany(Exception):
    """A source has more values than the limit, so none of them is taken."""

    def __str__(self) -> str:
        return f"has more than the limit of {MAX_VALUES:,} values; choose with `only` or `files`"
