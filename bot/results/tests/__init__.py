"""Reads which tests passed and failed, from a job's log and from JUnit reports."""

from bot.results.tests.junit import looks_like_junit, read_junit, read_reports
from bot.results.tests.log import LogTests

__all__ = ["LogTests", "looks_like_junit", "read_junit", "read_reports"]
