"""The record of a watch's latest experiment. The store and the issue's marker each hold a copy."""

from bot.experiments.records.earlier import EarlierExperiments, Result
from bot.experiments.records.experiment import DEFAULT_MAX_RUNS, Experiment, experiment_in, latest
from bot.experiments.records.fixes import Effects, Fix, OwnDraft, Package, Some
from bot.experiments.records.trials import (
    Answer,
    CandidateCommit,
    Decision,
    ExperimentState,
    Obstacle,
    Parts,
    Sought,
    Stop,
    Trial,
)

__all__ = [
    "DEFAULT_MAX_RUNS",
    "Answer",
    "CandidateCommit",
    "Decision",
    "EarlierExperiments",
    "Effects",
    "Experiment",
    "ExperimentState",
    "Fix",
    "Obstacle",
    "OwnDraft",
    "Package",
    "Parts",
    "Result",
    "Some",
    "Sought",
    "Stop",
    "Trial",
    "experiment_in",
    "latest",
]
