"""Three-way merges. Wherever the two sides could get in each other's way, real `git` decides."""

import os
import subprocess
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from bot.demo.standin.world.trees import SUBMODULE, Tree, differing, mode_of, with_mode

_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_AUTHOR = ("-c", "user.name=Stand-in", "-c", "user.email=dev@example.com")


def merged(base: Tree, ours: Tree, theirs: Tree) -> Tree | None:
    """What merging gives, or None if there is a conflict."""
    our_paths, their_paths = differing(base, ours), differing(base, theirs)
    # A removal may be half of a rename, which moves the other side's changes too.
    removes = not base.keys() <= ours.keys() & theirs.keys()
    if removes or any(_overlap(one, other) for one in our_paths for other in their_paths):
        return _merged_by_git(base, ours, theirs)
    return {**ours, **{path: theirs[path] for path in their_paths}}


def git(folder: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Runs git without the machine's settings. Raises CalledProcessError."""
    env = {"PATH": os.environ.get("PATH", os.defpath), **_NO_SETTINGS}
    command = ["git", *_AUTHOR, *arguments]
    done = subprocess.run(
        command, cwd=folder, env=env, input=stdin, capture_output=True, check=True
    )
    return done.stdout


def import_text(branch: str, tree: Tree, *parents: str) -> bytes:
    """One commit for `git fast-import`, on a branch of its own. Its parents are branches."""
    head = f"commit refs/heads/{branch}\ncommitter Stand-in <dev@example.com> 0 +0000\n"
    head += f"data {len(branch)}\n{branch}\n"
    for place, parent in enumerate(parents):
        head += f"{'merge' if place else 'from'} refs/heads/{parent}\n"
    return f"{head}deleteall\n".encode() + b"".join(_import_files(tree))


def _import_files(tree: Tree) -> Iterator[bytes]:
    for path, content in tree.items():
        if (mode := mode_of(content)) == SUBMODULE:
            yield f"M {mode} {content.decode()} {path}\n".encode()
        else:
            yield f"M {mode} inline {path}\ndata {len(content)}\n".encode() + content + b"\n"


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


def _merged_by_git(base: Tree, ours: Tree, theirs: Tree) -> Tree | None:
    sides = import_text("ours", ours, "base") + import_text("theirs", theirs, "base")
    with TemporaryDirectory() as folder:
        git(folder, "init", "--template=")
        git(folder, "fast-import", stdin=import_text("base", base) + sides)
        git(folder, "checkout", "ours", "--")
        try:
            git(folder, "merge", "--no-edit", "refs/heads/theirs")
        except subprocess.CalledProcessError as error:
            if b"CONFLICT" not in error.stdout:
                raise
            return None
        return dict(_files_at_head(folder))


def _files_at_head(folder: str) -> Iterator[tuple[str, bytes]]:
    lines = git(folder, "ls-tree", "-rz", "HEAD").decode().split("\0")[:-1]
    listed = [line.replace("\t", " ", 1).split(" ", 3) for line in lines]
    wanted = "".join(f"{sha}\n" for mode, _, sha, _ in listed if mode != SUBMODULE)
    blobs = git(folder, "cat-file", "--batch=%(objectsize)", stdin=wanted.encode())
    for mode, _, sha, path in listed:
        content = sha.encode()
        if mode != SUBMODULE:
            size, _, blobs = blobs.partition(b"\n")
            content, blobs = blobs[: int(size)], blobs[int(size) + 1 :]
        yield path, with_mode(mode, content)
