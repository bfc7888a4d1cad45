"""What a program that was written for 0.2 may call."""

from bot.diagnosis import load_rules
from bot.workflow import JobSpec


def test_a_jobs_matrix_is_its_ninth_argument():
    job = JobSpec("a", "a", (), None, 360, False, False, "", {"gpu": ("mi300",)})
    assert job.matrix == {"gpu": ("mi300",)}


def test_the_rules_read_one_line():
    rules, line = load_rules(), b"[rank0]: OSError: [Errno 28] No space left on device"
    read = rules.read(line)
    assert (read.kind, read.pointer, read.namer, read.reason) == ("disk", None, None, False)
    assert not read.rule.points
    assert rules.sieve(1).search(line)
