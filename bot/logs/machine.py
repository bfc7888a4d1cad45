"""Reads what a log says of the machine: its images, its runner and its hardware."""

import re
from collections.abc import Callable

from bot.logs import hardware

MAX_IMAGES = 50

# What a line must hold for `Machine.read` to have a use for it.
SIGNS = (
    *(rb"Digest: ", rb"FROM \S+@", rb"Current runner", rb"Runner Image\s*$"),
    *(rb"Version: \d+\.\d", rb"ROCm version: ", rb'--entrypoint "tail" ', *hardware.SIGNS),
)
_PULLED = re.compile(rb"Status: (?:Downloaded newer image|Image is up to date) for (\S+)")
_BASE_IMAGE = re.compile(rb"FROM (\S+)@(sha256:\w+)")
# This is how the runner starts a job's own container, as against a service.
_CONTAINER = re.compile(rb'##\[command\].* create .* --entrypoint "tail" (\S+) "-f" "/dev/null"')
_RUNNER = {
    b"runner version": re.compile(rb"^Current runner version: '([^']+)'"),
    b"NVIDIA driver": re.compile(rb"NVIDIA-SMI .* Driver Version: (\d[\d.]+)"),
    b"ROCm version": re.compile(rb"ROCm version: (\d[\w.-]+)"),
}


class Machine:
    def __init__(self) -> None:
        self.images: dict[bytes, bytes] = {}  # name: digest
        self.runner: dict[bytes, bytes] = {}
        self.container = b""
        self.hardware = hardware.Hardware()
        self._digest = b""

    def read(self, line: bytes) -> Callable[[bytes], bool] | None:
        """Takes a line. If the next may continue it, returns what reads that and says if it did."""
        if line.startswith(b"Digest: sha256:"):
            self._digest = line.split()[1]
            return self._pulled
        if line == b"##[group]Runner Image":
            return self._runner_image
        if image := _BASE_IMAGE.search(line):
            self._pull(*image.groups())
        elif image := _CONTAINER.match(line):
            self.container = image[1]
        else:
            self.hardware.read(line)
            for name, pattern in _RUNNER.items():
                if fact := pattern.search(line):
                    self.runner[name] = fact[1]
        return None

    def _pulled(self, line: bytes) -> bool:
        if image := _PULLED.match(line):
            self._pull(image[1], self._digest)
        return False

    def _runner_image(self, line: bytes) -> bool:
        label, _, value = line.partition(b": ")
        names = {b"Image": b"runner image", b"Version": b"runner image version"}
        if label in names:
            self.runner[names[label]] = value
        return label in names

    def _pull(self, name: bytes, digest: bytes) -> None:
        name = name.partition(b"@")[0]
        if name in self.images or len(self.images) < MAX_IMAGES:
            self.images[name] = digest
