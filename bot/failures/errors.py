"""Compares the errors of tests, and tells a fault of the machine from one of the code."""

import re
from functools import lru_cache

from bot.logs.diagnosis.signature import steady_words
from bot.logs.tests.failure import MAX_ERROR

MANY_TESTS = 10  # this many with one fault of the machine are one failure of their job
OF_THE_CODE = ("compile", "link", "lint")  # kinds of cause that only a commit brings or mends
_WORDS_COMPARED = 12  # later ones tend to be values
_INNER_WORDS = 6
_INNERMOST = re.compile(
    r"(?s).*: .*\b((?!Assertion)(?:[A-Z]\w*Error|\w*Exception|(?:CUDA|HIP) error): .+"
    r"|(?<=' )(?:returned non-zero|died with|timed out after) .+)"  # how a command ended
)
_WRAPS = "|"  # stands before the words of the inner error
_CUT = "…"  # ends the signature of an error that its runner cut short
_VALUES = frozenset({"nan", "inf", "None", "True", "False"})

_ASSERTION = re.compile(r"(?:AssertionError: )?assert\b ?(.*)")
_OPERANDS = {"text": r"b?['\"]", "collection": r"[\[{]"}
_COMPARISON = re.compile(r" ([=!<>]=|[<>]|(?:not )?in|is(?: not)?) ")

_MACHINE = {
    "gpu": r"""
        \bno\b .{0,30} \b(?:GPUs?|devices?|accelerators?|driver)\b .{0,30}
            (?:available|detected|found|visible|present|on\ your\ system)
      | found\ no\ .{0,20} (?:driver|GPU|device) | (?:hip|cuda)ErrorNoDevice
      | (?:GPU|device)s?\b .{0,30} (?:busy\ or\ unavailable|not\ available|unavailable|is\ lost)
      | (?:CUDA|HIP|ROCm)\ (?:is\ not\ available|unknown\ error|driver\ (?:version|initiali))
      | driver/library\ version\ mismatch | failed\ to\ initiali[sz]e\ (?:NVML|CUDA|HIP|ROCm|HSA)
      | fallen\ off\ the\ bus | uncorrectable\ ECC | GPU\ hang | /dev/(?:kfd|dri|nvidia)
      | invalid\ device\ ordinal | system\ not\ yet\ initialized | HSA_STATUS_ERROR_OUT_OF_RES""",
    "runner": r"cannot\ connect\ to\ the\ docker\ daemon | slurm.{0,40}\ unable\ to\ contact",
    "disk": r"""
        no\ space\ left | disk\ (?:quota\ exceeded|is\ full) | \bENOSPC\b | not\ enough\ space
      | read-only\ file\ system | input/output\ error | stale\ (?:NFS\ )?file\ handle""",
    "memory": r"out\ of\ memory | OutOfMemory | cannot\ allocate\ memory | too\ many\ open\ files",
    "network": r"""
        connection\ (?:was\ )?(?:reset|closed|refused) | address\ already\ in\ use
      | network\ is\ unreachable | no\ route\ to\ host | name\ resolution | name\ or\ service\ not
      | Dist(?:Network|Store)Error | ncclSystemError | ncclRemoteError | unhandled\ system\ error
      | (?:peer|timed?\ ?out|failed|lost) .{0,60} (?:rendezvous|bootstrap|start-?up|init_process)
      | (?:rendezvous|bootstrap|start-?up|init_process) .{0,60} (?:peer|timed?\ ?out|failed|lost)
    """,
}
_MACHINE_FAULTS = {kind: re.compile(words, re.I | re.X) for kind, words in _MACHINE.items()}
_LOST_PEER = re.compile(r"(?i)\blost\b.{0,20}\bpeer|\bpeer\b.{0,20}\b(?:lost|gone|unreachable)")


@lru_cache(maxsize=20_000)
def error_signature(error: str, hosts: tuple[str, ...] = ()) -> str:
    """The same for one error on different nights: its first words, less those that vary.

    A long one that wraps another error has the first words of that too.
    """
    if claim := _ASSERTION.match(error):
        return _shape_of(claim[1])
    words, is_cut = _telling_words(error, hosts), bool(re.search(r"\w ?(?:\.\.\.|…)$", error))
    if len(words) <= _WORDS_COMPARED:
        return " ".join(words) + _CUT * is_cut
    is_whole = len(error) < MAX_ERROR and not error.endswith(("...", _CUT))
    inner = _INNERMOST.match(error) if is_whole else None
    within = [_WRAPS, *_telling_words(inner[1], hosts)[:_INNER_WORDS]] if inner else []
    return " ".join(words[:_WORDS_COMPARED] + within)


def _telling_words(error: str, hosts: tuple[str, ...]) -> list[str]:
    return [word for word in steady_words(error, hosts).split() if word not in _VALUES]


def _shape_of(claim: str) -> str:
    """An assertion by what kind of thing it compares, and how. Its values are this night's."""
    kind = next((kind for kind, start in _OPERANDS.items() if re.match(start, claim)), "value")
    if operator := _COMPARISON.search(re.sub(r"'[^']*'|\"[^\"]*\"", "", claim)):
        return f"assert {kind} {operator[1]}"
    is_cut = claim.endswith(("...", _CUT))
    return f"assert {kind}{_CUT * is_cut}" if claim.strip(". …") else f"assert{_CUT}"


def same_error(one: str, other: str) -> bool:
    """Whether two signatures may be of one error. One that is missing or cut short fits many."""
    if one == other or not one or not other:
        return True
    return any(
        b.startswith(a[:-1] if a.endswith(_CUT) else f"{a} {_WRAPS} ")
        for a, b in ((one, other), (other, one))
    )


@lru_cache(maxsize=2_000)
def machine_fault(error: str, *, most_tests: bool = False) -> str | None:
    """The kind of fault, if the error is the machine's and not the code's.

    A collective that the code has broken loses peers too. So that counts only if `most_tests`
    of the job failed with it, which shows that it happened as they started.
    """
    kind = next((kind for kind, words in _MACHINE_FAULTS.items() if words.search(error)), None)
    return kind or ("network" if most_tests and _LOST_PEER.search(error) else None)
