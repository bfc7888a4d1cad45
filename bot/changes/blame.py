"""Guesses which of the packages that moved is the one that an error points to."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import takewhile

from bot.changes.records import Change
from bot.logs.records import Diagnosis

# Modules and libraries whose package has another name. `_names` derives the regular cases.
_PACKAGE_OF = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "c10": "torch",
    "crypto": "pycryptodome",
    "cv2": "opencv",
    "distutils": "setuptools",
    "fitz": "pymupdf",
    "functorch": "torch",
    "grpc": "grpcio",
    "mpl-toolkits": "matplotlib",
    "mysqldb": "mysqlclient",
    "np": "numpy",
    "pd": "pandas",
    "pil": "pillow",
    "pkg-resources": "setuptools",
    "pynvml": "nvidia-ml-py",
    "pytorch": "torch",
    "skbuild": "scikit-build",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "tf": "tensorflow",
    "xdist": "pytest-xdist",
}
_PREFIX = re.compile(r"^(?:python-|pytorch-|nvidia-|amd-|apache-|py-?)(?=...)")
_VARIANT = re.compile(
    r"(?:-(?:python|py|contrib|headless|binary|nightly|cpu|gpu|xpu|rocm\d*|cu(?:da)?\d+x?))+$"
)
_COMPANION = re.compile(r"(?:-core|-base|lib)$")  # as `pydantic-core` is to `pydantic`
# These are in the traceback of every test or install, whatever went wrong.
_HARNESS = frozenset({"pytest", "pluggy", "pip", "xdist", "execnet", "coverage"})

_MODULE = r"([A-Za-z_][\w.]{0,200})"
# It must be a file: a compiler's command line lists the folders of packages that did no harm.
_FRAME = re.compile(r"[/\\](?:site|dist)-packages[/\\](\w+(?:[/\\]\w+)?)[\w/\\-]{0,300}\.\w")
_OWN_FRAME = re.compile(
    r'(?!.*(?:-packages|[/\\]lib[/\\]python3|\\Lib\\))(?:.*File "[^<]|\S+\.py:\d+: )'
)
_HEADING = re.compile(r"([_=])\1\1+ .* \1\1\1+$")  # pytest's, above a failure or a summary
_TORCH_SYMBOL = re.compile(r"undefined symbol: _ZNK?(?:3c10|2at|5torch)")
_ACCUSED = re.compile(
    rf"(?:No module named|import name \S+ from|[Mm]odule) ['\"`]{_MODULE}"
    rf"|(?<![\w./\\]){_MODULE}\.\w*(?:Error|Exception)\b"
)
# A name that is written as code is, unlike the "requests" of "too many requests".
_MENTIONED = re.compile(
    r"(?<![\w./\\-])(?:"
    r"['\"`]([A-Za-z_][\w.-]{0,200})['\"`]"
    r"|([A-Za-z_]\w{0,99}(?:\.(?!py\b)[A-Za-z_]\w{0,99})+)"
    r"|([A-Za-z][\w-]{0,99})(?= ?[<>=!~]=| \(?(?:version|v?\d+\.\d)|::)"
    r"|([A-Za-z]\w{0,40}[A-Z_-]\w{0,40})"
    r")"
)
_LIBRARY = re.compile(r"\blib([a-z]\w{0,99})\.so")
_IMPORT = re.compile(rf"^\W*(?:from|import) {_MODULE}")
_TEST_NAME = re.compile(r"(?:FAILED|ERROR) \S+\.py\S*")
_WARNING = re.compile(r"Warning\b|\bWARN")


def suspected_package(changes: Iterable[Change], diagnosis: Diagnosis) -> str | None:
    """The name of the changed package that the error points to. None if it points to none."""
    if diagnosis.kind in ("network", "runner"):  # its frames only show who made the call
        return None
    packages = _by_module([change.name for change in changes])
    for module in _modules(diagnosis):
        parts = [_spelled(part) for part in re.split(r"[./\\]", module)[:3]]
        if parts[0] in sys.stdlib_module_names and parts[0] not in _PACKAGE_OF:
            continue  # `importlib.metadata` is not its backport, `importlib-metadata`
        # Under a namespace such as `google`, the second part belongs to the name, or is all of it.
        names = ["-".join(parts[:end]) for end in range(len(parts), 0, -1)]
        for name in (*names, *(parts[1:2] if parts[0] == "google" else ())):
            for known in (_COMPANION.sub("", name), name, _PACKAGE_OF.get(name)):
                if known in packages:
                    return packages[known]
    return None


def _modules(diagnosis: Diagnosis) -> Iterator[str]:
    """The modules that a failure speaks of, the most telling first."""
    cause = diagnosis.cause.text if diagnosis.cause else ""
    lines = _traceback(diagnosis.excerpt, cause)
    # A package that only called the project's code is not where the error came from.
    called = list(takewhile(lambda line: not _OWN_FRAME.match(line), lines))
    if _TORCH_SYMBOL.search(cause):  # an extension that was built for another version
        yield "torch"
    yield from _found(_ACCUSED, [cause])
    yield from _found(_LIBRARY, [cause])
    yield from _found(_FRAME, [cause])
    yield from _found(_MENTIONED, [_TEST_NAME.sub("", cause)])
    for pattern, where in ((_ACCUSED, lines), (_FRAME, called), (_IMPORT, called)):
        for module in _found(pattern, where):
            if _spelled(re.split(r"[./\\]", module)[0]) not in _HARNESS:
                yield module


def _traceback(excerpt: str, cause: str) -> list[str]:
    """The lines of the excerpt that belong to the cause, from the frame that raised outward."""
    sections: list[list[str]] = [[]]
    for line in excerpt.splitlines():
        if _HEADING.search(line):
            sections.append([])
        elif not _WARNING.search(line):
            sections[-1].append(line)
    lines = next((each for each in sections if any(cause in line for line in each)), sections[0])
    return lines if any("most recent call first" in line for line in lines) else lines[::-1]


def _found(pattern: re.Pattern[str], lines: Iterable[str]) -> Iterator[str]:
    return (match[match.lastindex or 0] for line in lines for match in pattern.finditer(line))


def _by_module(packages: list[str]) -> dict[str, str]:
    """Each package under the names that its module may have. Its own name goes before a guess."""
    exact = {_spelled(package): package for package in packages}
    return {guess: exact[name] for name in reversed(exact) for guess in _names(name)} | exact


def _names(package: str) -> tuple[str, str]:
    """`opencv-python-headless` may be `opencv`, and `nvidia-nccl-cu12` may be `nccl`."""
    plain = _VARIANT.sub("", package)
    return plain, "torch" if plain == "pytorch" else _PREFIX.sub("", plain)


def _spelled(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).strip("-").lower()
