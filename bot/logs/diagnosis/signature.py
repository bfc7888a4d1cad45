"""Names a fault, so that it is recognised in another job or on another night."""

import hashlib
import re
from collections.abc import Collection, Iterable

from bot.logs.diagnosis.hosts import without_hosts

_VARYING = re.compile(
    r"""
      (?P<kept> \b(?:code|status|signal|errno|error:?|HTTP(?:/[\d.]+)?)\ -?\d{1,3}\b(?![.:]\d)
              | \b[A-Z]{1,4}\d{3,4}\b )                                # C2143, TS2322, E501
    | (?P<host> \b[a-z]+://[^\s/:'"]+ ) [^\s'"]*
    | [^\s'"`(\[=,]* [/\\] [^\s'"`)\],]*                               # a path
    | \b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|[AP]M)\b
    | \b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b
    | \b(?:0x[0-9a-fA-F]+|[0-9a-f]{7,}|tmp\w{6,})\b
    | \btotal\ capaci?ty\ of\ .*                                       # who else was on a full GPU
    | (?<![\w.]) [\w.]{1,200} \.(?:weight|bias)\w*                     # each rank has other layers
    | \bon\ address\ \S+\ Reason:.*                                    # what a GPU made of it
    | \bOpType=\w+                                                     # where a rank waited
    | \b[\w-]+-runner-[\w-]+ (?:\.[a-z][\w-]*)*                        # a runner's pod
    | \b(?=[a-z\d]*\d[a-z]+\d)[a-z\d]{5,}\b                            # a random name
    | \d+(?:\.\d+)?(?:e[-+]?\d+)?                                     # a number and its unit
      (?:\ ?(?:[KMGT]i?B|bytes|[mnu]?s|seconds?|minutes?|[hm])\b|[hm](?=\d))?
    """,
    re.VERBOSE,
)
_ASSERTION = re.compile(r"(?i)assert|expect|: Failure$|not equal")
_MISSING = re.compile(r"(?i)no such file|file not found|cannot open")
_PLACE = re.compile(r":\d|://")  # a source line, or a URL
_TEMPORARY = re.compile(r"(?i)(?:^|[/\\])\.?(?:tmp|_?temp[/\\]|cache[/\\])")
_GIST_WORDS = 6


def signature(kind: str, cause: str, tests: Collection[str], reasons: Collection[str]) -> str:
    """`reasons` say why the tests failed. Tests that run side by side finish in any order."""
    several = {steady_words(reason) for reason in reasons}
    if len(tests) > 1 and len(several) > 1:
        # Later words tend to be values, and one that varies in any test would spoil the whole.
        gists = {" ".join(reason.split()[:_GIST_WORDS]) for reason in several}
        kind, cause = "test", " ".join(sorted(gists))
    parts = [kind, steady_words(cause)]
    # Without its numbers `assert 1 == 2` says nothing; the test tells one from another.
    if kind == "test" and tests and _ASSERTION.search(cause):
        parts.append(steady_words(min(tests).partition("[")[0].rpartition("::")[2]))
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def gist(reason: str) -> str:
    """The first words of why a test failed, without the parts that vary from test to test."""
    return " ".join(steady_words(reason).split()[:_GIST_WORDS])


def file_names(paths: Iterable[str]) -> set[str]:
    """The names of these files without their folders. Temporary ones are left out."""
    return {re.split(r"[/\\]", path)[-1] for path in paths if not _TEMPORARY.search(path)}


def steady_words(text: str, hosts: Iterable[str] = ()) -> str:
    """The words of a message, less numbers, paths, hosts and whatever else varies."""
    text = without_hosts(text, hosts)
    if _MISSING.search(text):  # then the file's name is the news, though not its folder
        text = " ".join(
            word if _PLACE.search(word) else re.split(r"[/\\]", word)[-1] for word in text.split()
        )
    text = _VARYING.sub(lambda part: part["kept"] or re.sub(r"\d", "", part["host"] or " "), text)
    return " ".join(re.findall(r"\w+", text))
