"""Former names, which tests/web still imports."""

from bot.experiments.records import Answer, ExperimentState, Obstacle

__all__ = ["Answer", "Obstacle", "SearchState"]

SearchState = ExperimentState
