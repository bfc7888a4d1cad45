"""The fleet benchmark at its smallest, so that it cannot rot. Its figures are not judged here."""

import sys
from dataclasses import replace
from datetime import timedelta

import pytest

from benchmarks.fleet import subject
from benchmarks.fleet.__main__ import report
from benchmarks.fleet.trial import Cost, run_trial
from bot.cli import session

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_a_day_of_one_watch_fills_the_table_and_a_miss_fails_it(monkeypatch, capsys):
    def in_this_process(clock, environment, work, *arguments):  # new ones take too long
        with monkeypatch.context() as patch:
            patch.setattr(session, "clock", clock)
            for name, value in environment.items():
                patch.setenv(name, value)
            return work(*arguments)

    monkeypatch.setattr(subject, "in_new_process", in_this_process)
    monkeypatch.setattr(subject, "STEP", timedelta(minutes=59))
    trial = run_trial(watches=1, scale=1, past=2, days=1, plain_minutes=2)
    assert (trial.wrong, trial.refused, trial.unpruned, trial.quiet_poll.quota) == (0, 0, 0, 0)
    assert trial.tokens > 10
    assert trial.delays[-1] < 60 * 60
    assert trial.plain_cost.quota == 3 * trial.plain.looks == 6

    assert report(replace(trial, quiet_poll=Cost(requests=2, quota=1))) == 1
    table = capsys.readouterr().out
    assert "| 1 quota; 2.00 requests a watch | MISS |" in table
    assert "| 0 wrong | pass |" in table
