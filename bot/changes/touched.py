"""Finds the changed files that a failure points to, by its paths and the names of its tests."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.changes.records import Link, Symptoms
from bot.changes.words import topic

_PATH = re.compile(r"(?<![\w.+@/\\-])[\w.+@/\\-]{1,400}\.[A-Za-z]\w{0,9}(?![\w/\\])")
_INSTALLED = re.compile(r".*/(?:site-packages|dist-packages|node_modules)/")
_SYSTEM = re.compile(r"/lib/python\d[\d.]*/(?!site-|dist-)|^usr/include/")
_PARAMETERS = re.compile(r"\[.*")
_FILE_THEN_TEST = re.compile(r".*\.py|[\w-]+\.(?:md|rst)::")
_DOCUMENT = re.compile(
    r"\.(?:md|mdx|rst|adoc|png|jpe?g|gif|svg|pdf)$|^(?:docs?|documentation)/"
    r"|(?:^|/)(?:LICENSE|NOTICE|AUTHORS|CONTRIBUTORS|CHANGELOG|README|(?:CODE)?OWNERS)(?:\.txt)?$"
    r"|(?:^|/)\.(?:gitignore|mailmap)$"
)
# A picture or a text among the tests may be what one of them expects.
_TEST_DATA = re.compile(r"(?:^|/)(?:(?:unit|_*)tests?_*|testdata|fixtures)/(?!(?:.*/)?README)")
_TEST_MODULE = re.compile(r"(?:^|/)(?:(?:unit)?tests?/|test_)|_tests?\.py$")


class Touch(NamedTuple):
    """A changed file that a failure points to."""

    path: str
    link: Link


class ChangedFiles:
    """The files that a range of commits changes, indexed by their names."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        self._by_topic: dict[str, list[str]] = defaultdict(list)
        self._paths = dict.fromkeys(paths)
        for path in self._paths:
            for tail in _tails(path):
                self._by_tail[tail].append(path)
            if not is_document(path) and (about := topic(_file_stem(path))):
                self._by_topic[about].append(path)

    def pointed_to(self, symptoms: Symptoms) -> Iterator[list[Touch]]:
        """For each file or name in the symptoms, the changed files that it may stand for.

        The most telling come first.
        """
        in_tests = dict.fromkeys(path for test in symptoms.tests for path in _test_files(test))
        in_error = _named_paths(symptoms)
        seen: set[str] = set()
        for link, paths in ((Link.TEST_FILE, in_tests), (Link.ERROR_FILE, in_error)):
            for path in paths:
                if same := self._same(path):
                    if not seen.issuperset(same):
                        yield [Touch(each, link) for each in same]
                    seen.update(same)
        names = [_file_stem(path) for path in in_error]
        for name in (*symptoms.tests, symptoms.series):
            names += re.split(r"[/\\.: ]+", _PARAMETERS.sub("", name))
        for about in dict.fromkeys(map(topic, names)):
            alike = [path for path in self._by_topic.get(about, ()) if path not in seen]
            yield [Touch(path, Link.RELATED_FILE) for path in alike]
        if symptoms.workflow in self._paths:
            yield [Touch(symptoms.workflow, Link.WORKFLOW)]

    def _same(self, named: str) -> list[str]:
        """The changed files that a path may be. A log names a file from some other root."""
        named, installed = _INSTALLED.subn("", named)
        if named in self._paths:
            return [named]
        if longer := self._by_tail.get(named):
            return longer
        if installed:  # its whole path in its package is known, so a shorter one is another file
            return []
        for tail in _tails(named):
            # A bare name is a file at the top of the repository only if the checkout is above it.
            if tail in self._paths and ("/" in tail or _is_at_top(named)):
                return [tail]
        return []


def is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path)) and not _TEST_DATA.search(path)


def _named_paths(symptoms: Symptoms) -> list[str]:
    """The files that the error names, but for those of the standard library."""
    paths = map(_plain, (*symptoms.files, *_PATH.findall(symptoms.error)))
    return [path for path in dict.fromkeys(paths) if not _SYSTEM.search(path)]


def _file_stem(path: str) -> str:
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
    if "/" in name or "\\" in name or _FILE_THEN_TEST.match(name):
        return [_plain(path) for path in _PATH.findall(name)]
    parts = name.partition("::")[0].split(".")
    modules = ("/".join(parts[:end]) + ".py" for end in range(1, len(parts) + 1))
    return [module for module in modules if _TEST_MODULE.search(module)]
