"""Works out which way is good for a measurement. Where that is in doubt, it gives no direction."""

import re
from functools import lru_cache

from bot.config.metrics import Better
from bot.numbers.readers.units import is_known, is_rate, is_time, measure

_BAD = (
    r"errors?|err|fail(?:s|ed|ures?)?|unsuccessful|loss|perplexity|ppl|wer|cer|miss(?:es|ed)?"
    r"|dropped|timeouts|timed out|retries|crash(?:es)?|mismatch(?:es)?|faults|rejected|wrong|ooms?"
    r"|pauses|stalls|retransmi(?:ts|ssions)"
)
_SPEED = r"throughput|tput|goodput|bandwidth|bw|busbw|algbw|speed|[gtp]?flops|qps|rps|tps|fps|iops"
_TIME = r"latency|latencies|lat|time|duration|elapsed|runtime|walltime|ttft|tpot|itl|e2el"
_HIGHER = (
    rf"{_SPEED}|speedup|accuracy|acc|f1|auc|auroc|bleu|chrf|rouge\w*|precision|recall|exact match"
    r"|pass(?:ed)?|acceptance|success(?:ful|es)?|hits?|coverage|efficiency|mfu|top ?[15]|psnr|ssim"
    r"|m?iou|mrr|ndcg|reward|(?:free|available) mem(?:ory)?|free|per (?:s|sec|second)"
    r"|(?:instructions?|insns?|u?ops|bytes) per (?:cycle|clock)"
)
_LOWER = (
    rf"{_TIME}|overhead|memory|mem|rss|vram|alloc\w*|cycles|instructions|cpu load|cost|mse|rmse|mae"
    r"|bits per (?:byte|char\w*|dim|token|word)|bpb|bpc|nll|entropy|brier|ece|ter|fid|lpips|jitter"
    r"|slowdown"
)
_WORDS = re.compile(rf"\b(?:(?P<higher>{_HIGHER})|{_BAD}|{_LOWER})\b")
_IS_BAD, _IS_TIMED = re.compile(rf"\b(?:{_BAD})\b"), re.compile(rf"\b(?:{_SPEED}|{_TIME})\b")
# After a telling word, these make it another quantity: `acc_stderr` is no accuracy.
_OTHER_QUANTITY = re.compile(
    r"\b(?:std|stdev|stddev|stderr|var|variance|cv|iqr|delta|diff|change|drop|gain|reduction|saved"
    r"|savings?|improvement|degradation|scale|threshold|target|limit|budget|samples|available)\b"
)
_BAD_RATE = re.compile(
    rf"^(?:{_BAD})$|\b(?:{_BAD}|alloc\w*)(?: (?:requests?|packets?|rate|per \w+|s|sec))+$"
)
# A rate of something that has a bad word further back, as `dropped_frames_per_second`, is in doubt.
_DOUBTFUL_RATE = re.compile(
    rf"\b(?:{_BAD}|collections|interrupts|switches|evictions|collisions|exceptions|restarts|drops"
    r"|lost|late|skipped)(?: \w+)? per \w+$"
)
# More of these may well be good, though they are times or bytes.
_WELCOME = re.compile(
    rf"\b(?:saved(?: time)?|savings?|(?:{_TIME}) (?:gain(?:ed)?|reduction|improvement)|up ?time"
    r"|mtbf|mttf|remaining|headroom|battery life|between failures|to failure)$"
)
_COST_PER = re.compile(r"(?:byte|alloc|cycle|instruction|j|joule)/")
_BREAKS = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


@lru_cache(maxsize=2**16)
def direction(name: str, unit: str | None) -> Better | None:
    """Which way is good, by the unit, or else by the last word of the name that tells."""
    if unit and is_time(unit):
        return None if "/" not in unit and _is_welcome(name) else "lower"
    if unit and is_rate(unit):
        if _counts_something_bad(name, unit):
            return "lower"
        return None if _is_doubtful_rate(name) else "higher"
    if is_setting(name):
        return None
    words = _words(f"{name} {unit or ''}")
    if _is_welcome(name):
        return None
    if last := max(_WORDS.finditer(words), key=re.Match.end, default=None):
        if _OTHER_QUANTITY.search(words, last.end()):
            return None
        return "higher" if last["higher"] and not _is_negated(words, last) else "lower"
    if score := re.search(r"\bscore\b", words):
        return None if _OTHER_QUANTITY.search(words, score.end()) else "higher"
    kind = measure(unit)[0] if unit else ""
    return "lower" if kind == "byte" or _COST_PER.match(kind) else None


@lru_cache(maxsize=2**16)
def is_time_or_rate(name: str, unit: str | None) -> bool:
    """Whether a series times something, so that zero can only be a failed measurement."""
    if unit and (is_time(unit) or is_rate(unit)):
        is_spread = _OTHER_QUANTITY.search(_words(name[-20:]))
        return not is_spread and direction(name, unit) == ("lower" if is_time(unit) else "higher")
    words = _words(name)
    last = max(_WORDS.finditer(words), key=re.Match.end, default=None)
    return bool(not unit and last and _IS_TIMED.match(last[0]) and direction(name, unit))


def is_setting(name: str) -> bool:
    """Whether a name ends in a word like `_gpu_count`, as dashboards call a run's settings."""
    return name.rpartition(" ")[2].startswith("_")


def _words(name: str) -> str:
    return _BREAKS.sub(" ", name).lower().strip()


def _is_doubtful_rate(name: str) -> bool:
    last = name.rpartition(" ")[2]
    key = last if "_per_" in last else name  # without the name of its row
    return bool(_DOUBTFUL_RATE.search(_words(key[-60:].replace("/", " per "))))


def _is_welcome(name: str) -> bool:
    words = _words(name[-60:])
    stem, _, last = words.rpartition(" ")
    return bool(_WELCOME.search(stem.removesuffix(" in") if is_known(last) else words))


def _counts_something_bad(name: str, unit: str) -> bool:
    """Whether a rate is one of errors or of allocations, as in `failed requests` in `req/s`."""
    return _is_unit_of_something_bad(unit) or bool(_BAD_RATE.search(_words(name[-60:])))


@lru_cache(maxsize=256)
def _is_unit_of_something_bad(unit: str) -> bool:
    counted = _WORDS.match(_words(unit))
    return bool((counted and not counted["higher"]) or _IS_BAD.search(_words(unit)))


def _is_negated(words: str, found: re.Match[str]) -> bool:
    return bool(re.search(r"\b(?:not|non|no) $", words[: found.start()]))
