"""The real daemon over simulated days of a large fleet. See docs/internals/benchmarks.md."""
