"""Reads which tests passed and failed, from a job's log and from JUnit reports."""
