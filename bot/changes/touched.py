"""Finds the changed files that a failure points to, by its paths and the names of its tests."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.changes.records import Link, Symptoms
from bot.changes.words import is_document, is_test, topic

PATH = re.compile(r"(?<![\w.+@/\\-])[\w.+@/\\-]{1,400}\.[A-Za-z]\w{0,9}(?![\w/\\])")
_INSTALLED = re.compile(r".*/(?:site-packages|dist-packages|node_modules)/")
_SYSTEM = re.compile(r"/lib/python\d[\d.]*/(?!site-|dist-)|^usr/include/")
_PARAMETERS = re.compile(r"\[.*")

# How strongly a changed file speaks against its commit.
_SAME_FILE = 1.0
_SAME_NAME = 0.5  # its header, or a test and the code that it is named after


@dataclass(frozen=True)
class Touch:
    """A changed file that a failure points to."""

    path: str
    link: Link
    strength: float


class ChangedFiles:
    """The files that a range of commits changes, indexed by their names."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        self._by_topic: dict[str, list[str]] = defaultdict(list)
        self._paths = dict.fromkeys(paths)
        for path in self._paths:
            for tail in _tails(path):
                self._by_tail[tail].append(path)
            if not is_document(path) and (about := topic(file_stem(path))):
                self._by_topic[about].append(path)

    def pointed_to(self, symptoms: Symptoms) -> Iterator[list[Touch]]:
        """For each file or name in the symptoms, the changed files that it may stand for."""
        in_tests = dict.fromkeys(path for test in symptoms.tests for path in _test_files(test))
        in_error = named_paths(symptoms)
        seen: set[str] = set()
        for link, paths in ((Link.TEST_FILE, in_tests), (Link.ERROR_FILE, in_error)):
            for path in paths:
                if same := self._same(path):
                    if not seen.issuperset(same):
                        yield [Touch(each, link, _SAME_FILE) for each in same]
                    seen.update(same)
        names = [file_stem(path) for path in in_error]
        for name in (*symptoms.tests, symptoms.series):
            names += re.split(r"[/\\.: ]+", _PARAMETERS.sub("", name))
        for about in dict.fromkeys(map(topic, names)):
            alike = [path for path in self._by_topic.get(about, ()) if path not in seen]
            yield [Touch(path, Link.RELATED_FILE, _SAME_NAME) for path in alike]

    def _same(self, named: str) -> list[str]:
        """The changed files that a path may be. A log names a file from some other root."""
        named = _INSTALLED.sub("", named)
        if named in self._paths:
            return [named]
        if longer := self._by_tail.get(named):
            return longer
        for tail in _tails(named):
            # A bare name is a file at the top of the repository only if the checkout is above it.
            if tail in self._paths and ("/" in tail or _is_at_top(named)):
                return [tail]
        return []


def named_paths(symptoms: Symptoms) -> list[str]:
    """The files that the error names, but for those of the standard library."""
    paths = map(_plain, (*symptoms.files, *PATH.findall(symptoms.error)))
    return [path for path in dict.fromkeys(paths) if not _SYSTEM.search(path)]


def file_stem(path: str) -> str:
    return path.rpartition("/")[2].lstrip(".").partition(".")[0]


def _tails(path: str) -> list[str]:
    """`a/b/c` gives `a/b/c`, `b/c` and `c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _plain(path: str) -> str:
    return "/".join(part for part in re.split(r"[/\\]+", path) if part not in (".", "..")).strip()


def _is_at_top(path: str) -> bool:
    """Whether a file is right inside the checkout, which a runner puts in `NAME/NAME`."""
    parts = path.split("/")
    return len(parts) > 2 and parts[-2] == parts[-3]


def _test_files(test: str) -> list[str]:
    """The files that a test's name gives, as a path or as a dotted Python module."""
    name = _PARAMETERS.sub("", test)
    if "/" in name or "\\" in name or ".py" in name:
        return [_plain(path) for path in PATH.findall(name)]
    parts = name.partition("::")[0].split(".")
    modules = ("/".join(parts[:end]) + ".py" for end in range(1, len(parts) + 1))
    return [module for module in modules if is_test(module)]
