"""Reads the CPU and GPU models that tools print in a log."""

import re

from bot.logs.lines import safe_text
from bot.logs.patterns import either

MAX_MODELS = 8  # from one tool
MAX_LINE_BYTES = 300

# What a line must hold for `Hardware.read` to have a use for it.
SIGNS = (
    *(rb"Model name:", rb"Marketing Name:", rb"MARKET_NAME:"),
    *(rb"AMD (?:EPYC|Ryzen|RYZEN)", rb"Apple M\d", rb"I(?:ntel|NTEL)\(R\) "),
    *(rb"GPU \d+: [A-Z]", rb"GPU models and", rb"Card [Ss]eries:", rb'Device \d+: "?[A-Z]'),
    *(rb"\| +0000\w*:\w\w:\w\w\.\d", rb"Rank +\d+ (?:Group +\d+ )?Pid "),
)
# Any program may print "GPU 0:", so there a model is a maker's name and the capitals after it.
_GPU = rb"((?:NVIDIA|Tesla|Quadro|GeForce|GRID|AMD|Radeon|Instinct)(?: [A-Z\d][\w/+-]*(?![\w.%]))+)"
_CPU = rb"(?=.*(?i:EPYC|Ryzen|Xeon|Intel|Processor|CPU))"
# By the part and the tool. PyTorch's `collect_env` prints what lscpu and `nvidia-smi -L` do.
_MODELS = {
    ("CPU", "lscpu"): rb"Model name: {2,}(.+)",
    ("CPU", "cpuinfo"): rb"model name\s+: (.+)",
    ("CPU", "benchmark"): rb"(?i:cpu): ((?:AMD|Apple|Intel|INTEL)[^,]+)",
    ("CPU", "rocminfo"): rb"Marketing Name: +%b(.+)" % _CPU,
    ("GPU", "rocminfo"): rb"Marketing Name: +(.+)",
    ("GPU", "rocm-smi"): rb"GPU\[\d+\]\s*: Card [Ss]eries:\s+(.+)",
    ("GPU", "amd-smi static"): rb"MARKET_NAME: (.+)",
    ("GPU", "amd-smi"): rb"(?:\| )?0000:\w\w:\w\w\.\d +([^|]+)\|",
    ("GPU", "nvidia-smi"): rb"[| ]*\d+  (\S.*?) +(?:On|Off|TCC|WDDM) *\| +0000",
    ("GPU", "list"): rb"(?:GPU models and configuration: |(?=GPU))(?:GPU \d+: )?" + _GPU,
    ("GPU", "benchmark"): rb'Device \d+: "?' + _GPU,
    ("GPU", "nccl-tests"): rb"# +Rank .* device +\d+ \[[\w:.]+\] (.+)",
}
_ANY_MODEL = re.compile(either(_MODELS.values()))  # each has one group, so that tells which matched
# What tools print where they do not know the model.
_UNKNOWN = (b"", b"-", b"N/A", b"unknown", b"AMD Radeon Graphics")


class Hardware:
    """Collects the models by the tool that named them, since each tool spells them its own way."""

    def __init__(self) -> None:
        self._models: dict[tuple[str, str], set[bytes]] = {}

    def read(self, line: bytes) -> None:
        found = _ANY_MODEL.match(line) if len(line) <= MAX_LINE_BYTES else None
        if found and (group := found.lastindex):
            model = b" ".join(found[group].split())
            if model not in _UNKNOWN:
                models = self._models.setdefault(list(_MODELS)[group - 1], set())
                if len(models) < MAX_MODELS:
                    models.add(model)

    def models(self) -> dict[str, dict[str, tuple[str, ...]]]:
        found: dict[str, dict[str, tuple[str, ...]]] = {}
        for (part, tool), models in self._models.items():
            found.setdefault(part, {})[tool] = tuple(sorted(safe_text(one, 100) for one in models))
        return found
