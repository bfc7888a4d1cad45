"""How the daemon itself is doing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Health:
    problems: tuple[str, ...]
    quota_left: dict[str, int]  # by credential
    writes: dict[str, int]  # since the start, by HTTP method
    config_problem: str = ""  # why the edited config was not taken up; the old one still runs
    discovery_problems: tuple[str, ...] = ()  # why patterns may lack some of their matches
