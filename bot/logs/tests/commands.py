"""Makes the command that runs one test: the script's own, with its selection narrowed."""

from dataclasses import dataclass, replace

from bot.core.redact import MASK, clean
from bot.logs.tests.arguments import Uncertain
from bot.logs.tests.invocations import Invocation, Setup, invocations
from bot.logs.tests.narrowing import RUNNERS, Narrowed, Runner, RunnerTest, varies
from bot.logs.tests.shell import can_be_carried


@dataclass(frozen=True)
class Command:
    """How to run one test. The text is quoted for a POSIX shell."""

    runner: str = ""
    line: str = ""  # the whole command; empty if the log does not tell what to start
    option: str = ""  # then, what to add to the command that starts the runner
    folder: str = ""  # which the line enters, if the script shows where the runner ran
    from_script: bool = False  # it has all the script's setup and options, and is no bare syntax
    all_cases: bool = False  # it may run more, such as the test's other parameters


def command_for(name: str, test: RunnerTest, script: str = "") -> Command | None:
    """The command under the runner of that name, or None if the test cannot be selected."""
    runner = RUNNERS.get(name)
    if not runner or MASK in test.name + test.home or not test.name.isprintable():
        return None
    # What varies from run to run selects nothing. pytest and Go can leave that part out.
    if name not in ("pytest", "go") and varies(test.name):
        return None
    if not (bare := runner.narrow(test, [])):
        return None
    calls = list(invocations(script, runner.pattern))
    found = _the_script_s_own(runner, test, calls) or _bare(runner, bare, calls)
    if not found or clean(text := found.line + found.option) != text:
        return None
    return replace(found, runner=name)


def _the_script_s_own(runner: Runner, test: RunnerTest, calls: list[Invocation]) -> Command | None:
    """There is one if all the calls that may have run the test come to the same command."""
    found = set()
    for call in calls:
        try:
            narrowed = runner.narrow(replace(test, folder=call.setup.folder), call.arguments)
        except Uncertain:
            return None
        if narrowed:
            if not all(map(can_be_carried, (*call.start, *narrowed.kept))):
                return None
            command = _command(call.setup, " ".join(call.start), narrowed)
            found.add(replace(command, from_script=call.setup.is_whole))
    return found.pop() if len(found) == 1 else None


def _bare(runner: Runner, bare: Narrowed, calls: list[Invocation]) -> Command | None:
    """The runner's plain syntax, after the script's setup if that is the same for all its calls."""
    if not (runner.program and bare.is_enough):
        return Command(option=bare.option) if bare.option else None
    setups = {call.setup for call in calls}
    if len(setups) != 1 or bare.names_its_folder:
        return _command(Setup(folder=None), runner.program, bare)
    return _command(setups.pop(), runner.program, bare)


def _command(setup: Setup, start: str, narrowed: Narrowed) -> Command:
    line = setup.before(f"{start} {narrowed.text}")
    return Command(line=line, folder=setup.folder or "", all_cases=narrowed.all_cases)
