"""The patterns of what pytest prints."""

import re

from bot.logs.patterns import regex
from bot.logs.tests.outcomes import Turns

SIGNS = (
    *(r"= test session starts", r"= FAILURES", r"= ERRORS", r"= short test summary"),
    *(
        r"= \S*\d (?:pass|fail)",
        r"%\]",
        r"Fatal Python error",
        r"\+ Timeout \+",
    ),
    *(r"(?:FAILED|ERROR)\S* (?:\S+ )?\S+\.py::", r"\.py::.* \S*FAILED"),
)
LINES = (  # `Z === ` is left out: after the runner's time, it begins half of Go's lines
    *(
        r"[^Z] ===",
        r"Z ====",
        r"m===",
        r"[a-z] =+\s?$",
        r" in \d+\.\d+ ?s",
        r"___ ",
        r"[^_] _+ ?(?:\x1b|\^|\r|$)",
    ),
    *(
        r"- Captured ",
        r"!!! ",
        r"Fatal Python error",
        r"\+ Timeout \+",
        r"ERROR> (?:Traceback|AssertionError)",
    ),
)
TURNS = Turns(
    begins=r"\.py::\w",
    passes=r"(?:^|Z )(?:PASSED|RERUN|XFAIL)(?: +\[ *\d+%\])?\s*$",
    ends=r"=== .* ===|\.py::.* (?:PASSED|FAILED|ERROR|SKIPPED|RERUN|XFAIL)"
    r"|(?:PASSED|FAILED|ERROR) \S+\.py::|(?:^|\s)(?:FAILED|ERROR)(?: +\[ *\d+%\])?\s*$",
    passed_before=r"= (?:PASSES|XFAILURES|warnings summary|rerun test summary info"
    r"|the following tests were retried) =",
)

TITLE = re.compile(r"=+ (.+?) =+$")
TOTALS = re.compile(
    r"(?:(?:\d+ [a-z ]+?(?:, )?)+|no tests ran) in [\d.]+ ?s(?:econds)?(?: \(.*\))?"
)
HEADING = re.compile(r"_+ (?:ERROR (?:at \w+ of|(collecting)) |\[doctest\] )?(.*[^_ ].*?) _+")
PHASE = re.compile(r"^_+ ERROR at (\w+) of ")
DEATH = re.compile(r"(Fatal Python error: .*)|\+{3} Timeout \+{3}")
HEADER = re.compile(r"(?m)^(?:platform \S+ -- (Python [\d.]+)|rootdir: ([^,\n]+))")
WORKERS = re.compile(r"workers? \[(\d{1,9}) items?\]")
COLLECTED = re.compile(r"collected \d+ items?\b(?!.*error)")
SKIPPED_FILES = re.compile(r"collected \d+ items?\b.{0,60} / (\d{1,9}) skipped")
FORKING_PLUGIN = re.compile(r"(?m)^plugins: .*\b(?:forked|isolate)-\d")
DOTS = re.compile(r"(?m)^[.sxXFERu,-]+ +\[ *\d+%\]$")
FILE_DOTS = re.compile(r"(?m)^(?:(\S+\.py) )?([.sxXFER]+) +\[ *(\d+)%\]$|^\S+\.py ")
PERCENT = re.compile(rb"%\](?=\r?\n|\x1b|\^)")  # CMake's is at the start of a line
STRAY_FAILURE = regex(rb"\.py::(?:\S+ - \S|.* \S*FAILED)|FAILED \S+\.py::")
ONE_LINE = re.compile(r"(?m)^(\S+\.py):\d+: (.+)")

_OUTCOME = r"PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN"
_NODE = r"[^\ \t\n:\[]++::[^\ \t\n\[]++(?:\[.*?\](?:@\S++)?(?=\s))?"
VERBOSE = re.compile(
    rf"""\n (?: ({_NODE}) (?:\ <-\ \S+)? \  (?:\(')? (?: ({_OUTCOME}) (?![:\w]) )?  # in one process
              | (?:\[[\d\ %/]+\]\ )? ({_OUTCOME}) (?:\ ({_NODE}) | \ \( | \ *(?:\[\ *\d|$)) )""",
    re.VERBOSE | re.MULTILINE | re.ASCII,
)
LISTED = re.compile(
    rf"""^(?:SUB)? ({_OUTCOME}) (?:\[.*?\])? (?:\ ?\(.*?\))? \  (?:\[[\d.]+s\]\ )?
    ( [^\s\[][^\[\n]*?::[^\[\n]+? (?:\[.*?\](?:@\S+)?)? | [^\s\[]+ ) (?:\ -\ (.*)|\ -)? \ *$""",
    re.VERBOSE | re.MULTILINE,
)
SECTIONS = {"FAILURES": "FAILED", "ERRORS": "ERROR", "RERUNS": "RERUN"}
SUMMARIES = ("short test summary info", "rerun test summary info")
STOPPED = re.compile(r"!+ .*(?:Interrupt|stopping after|Exit|session-timeout).* !+$|INTERNALERROR>")
EXIT = re.compile(r"!+ _pytest\.outcomes\.Exit: (.+) !+$")
EXIT_OF_A_WORKER = re.compile(r"ERROR> AssertionError: \(['\"](.+)['\"], <WorkerController ")
# What tox, a script or torchrun says when pytest has failed.
ECHO = re.compile(
    rb"ERROR: (?:InvocationError| +\S+: commands failed)|(?:CalledProcess|ChildFailed)Error: "
)
REPORTED_DEAD = re.compile(rb"line \d+: +\d+ [A-Z].{0,200}pytest.*\n")  # by the shell
# That of a test which has printed something, and has not failed.
LONE_OUTCOME = re.compile(r"(?m)^(?:PASSED|SKIPPED|XFAIL|XPASS)(?: +[\[(].*)?$")
