"""How to make a failure happen again. This is a pure function of what is stored."""

import shlex
from dataclasses import dataclass, replace

from bot.core.privacy import Public
from bot.core.runs import Job, RunRef
from bot.failures.records import Leg
from bot.logs.checksums import holds
from bot.logs.records import Environment, FailedStep, LogReport, RunnerFailures
from bot.logs.tests.commands import Command, command_for
from bot.logs.tests.narrowing import RunnerTest
from bot.render.markdown import shortened
from bot.render.templates import Data


@dataclass(frozen=True)
class StepSettings:
    """What a command can repeat of a step's `working-directory` and `env:`. It is never stored."""

    folder: str = "."
    variables: tuple[tuple[str, str], ...] = ()
    is_whole: bool = False  # the step had nothing else

    def before(self, script: str) -> str:
        """The script, after lines that make these settings."""
        words = " ".join(f"{name}={shlex.quote(value)}" for name, value in self.variables)
        return f"export {words}\ncd {shlex.quote(self.folder)}\n{script}"


_UNKNOWN = StepSettings()


@dataclass(frozen=True)
class Reproduction:
    """What the run in which a leg last failed really used. All that is unknown is empty."""

    failure: Public[str]  # its id
    run: RunRef
    job: Public[str]
    step: Public[str] = ""  # the one that GitHub says failed
    labels: Public[tuple[str, ...]] = ()  # the job's `runs-on`
    test: str = ""
    container: str = ""  # with its digest, if the log gave that
    runner_image: str = ""  # GitHub's own, with its version
    script: str = ""  # of the step that printed the failure
    script_is_cut: bool = False
    shell: str = ""
    action: str = ""  # what that step uses, if it has no script
    variables: tuple[str, ...] = ()  # the names in that step's `env:` that the command does not set
    command: Command | None = None
    has_the_settings: bool = False  # the command was given all the step's variables, and its folder


def reproduction(
    failure: str,
    leg: Leg,
    job: Job | None,
    log: LogReport | None,
    settings: StepSettings = _UNKNOWN,
) -> Reproduction:
    """`job` and `log` are those of the leg's job in the run `leg.latest`."""
    symptom, labels = leg.symptom, job.labels if job else ()
    found = Reproduction(failure, leg.latest, leg.job, symptom.step, labels, symptom.test or "")
    if not log:
        return found
    step, command = step_and_command(leg, log, settings)
    given = (name for name, _ in settings.variables)
    are_set = {name for name in given if command and f" {name}=" in command.line}
    if not symptom.test and job and symptom.step != (job.failed_step or ""):
        step = FailedStep()  # it is a later step's failure, whose script is not kept
    facts = log.environment.runner
    return replace(
        found,
        container=_container(log.environment),
        runner_image=" ".join(
            facts[name] for name in ("runner image", "runner image version") if name in facts
        ),
        script=step.script,
        script_is_cut=step.is_cut,
        shell=step.shell,
        action=step.action,
        variables=tuple(name for name in step.variables if name not in are_set),
        command=command,
        has_the_settings=settings.is_whole,
    )


def reproduction_data(how: Reproduction, watch: str) -> Data:
    """The variable `reproduce` of an issue, and that field of a brief."""
    command = how.command or Command()
    texts = {
        "test": shortened(how.test),
        "job": how.job,
        "step": how.step,
        "container": how.container,
        "runner_image": how.runner_image,
        "script": how.script,
        "shell": how.shell,
        "action": how.action,
        "runner": command.runner,
        "command": command.line,
        "option": command.option,
        "folder": command.folder,
    }
    return {
        "run": how.run.number,
        "commit": how.run.sha,
        "runs_on": list(how.labels),
        **{name: text or None for name, text in texts.items()},
        "script_is_cut": how.script_is_cut,
        "variables": list(how.variables),
        "is_narrowed": command.from_script,
        "from_script": command.from_script and how.has_the_settings,
        "all_cases": command.all_cases,
        "brief": shlex.join(("bot", "brief", watch, how.failure)),
    }


def step_and_command(
    leg: Leg, log: LogReport, settings: StepSettings = _UNKNOWN
) -> tuple[FailedStep, Command | None]:
    """A test has a command only if its stored name is, to the letter, one that a runner printed."""
    name, files = leg.symptom.test or "", leg.symptom.files

    def command(
        step: FailedStep, one: RunnerFailures, made: StepSettings = _UNKNOWN
    ) -> Command | None:
        script = "" if step.is_cut else made.before(step.script)
        return command_for(one.runner, RunnerTest(name, one.home, files), script)

    printed = [
        (step, one)
        for step in log.failed_steps
        for one in step.runners
        if name and holds(one.names, name)
    ]
    if not printed:
        return next((step for step in log.failed_steps if step.has_the_cause), FailedStep()), None
    # One runner can start another, and both name the test, as CTest and GoogleTest do.
    step, runner = max(printed, key=lambda pair: _worth(command(*pair) or Command()))
    return step, command(step, runner, settings)


def _worth(command: Command) -> tuple[bool, bool]:
    return command.from_script, bool(command.line)


def _container(environment: Environment) -> str:
    name, pulled = environment.container, environment.images
    # Docker prints a name with its default tag, and may add or drop its default registry.
    bare = {one.removeprefix("docker.io/").removeprefix("library/"): one for one in pulled}
    short = name.removeprefix("docker.io/").removeprefix("library/")
    known = bare.get(short) or bare.get(f"{short}:latest")
    return f"{name}@{pulled[known]}" if known else name
