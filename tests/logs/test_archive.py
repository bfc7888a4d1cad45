import gzip
import io
import tarfile
import zipfile

import pytest

from bot.core.errors import BadInput
from bot.core.globs import matches_path
from bot.logs import archive
from bot.logs.archive import members


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as out:
        for name, content in files.items():
            out.writestr(name, content)
    return packed.getvalue()


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as out:
        link = tarfile.TarInfo("link.xml")
        link.type, link.linkname = tarfile.SYMTYPE, "elsewhere.xml"
        out.addfile(link)
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            out.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def found(data, name="junit", wanted=("**/*.xml",)):
    return {path: file.read() for path, file in members(io.BytesIO(data), name, wanted)}


@pytest.mark.parametrize(
    ("path", "glob", "fits"),
    [
        ("a.xml", "**/*.xml", True),
        ("x/y/A.XML", "**/*.xml", True),
        ("x\\a.xml", "./x/*.xml", True),
        ("x/a.xml", "*.xml", False),
        ("y/a.xml", "x/**/*.xml", False),
        ("x/y/z", "x/**", True),
    ],
)
def test_globs(path, glob, fits):
    assert matches_path(path, glob) is fits


def test_wanted_files_are_found_in_inner_archives_too():
    data = zipped(
        {
            "a.xml": b"a",
            "notes.txt": b"no",
            "__MACOSX/._a.xml": b"no",
            "b.xml.gz": gzip.compress(b"b"),
            "core.gz": b"never opened",
            "in/more.zip": zipped({"c.xml": b"c"}),
            "more.tar.gz": tarred({"./x/d.xml": b"d"}),
        }
    )
    assert found(data) == {
        "a.xml": b"a",
        "b.xml": b"b",
        "in/more.zip/c.xml": b"c",
        "more.tar.gz/x/d.xml": b"d",
    }


def test_a_raw_artifact_is_its_one_file():
    assert found(b"<a/>", "a.xml", ["reports/*.xml"]) == {"a.xml": b"<a/>"}
    assert found(gzip.compress(b"<a/>"), "a.xml.gz") == {"a.xml": b"<a/>"}
    assert found(tarred({"a.xml": b"a"}), "all.tgz") == {"a.xml": b"a"}
    assert found(b"text", "notes.txt") == {}


def test_nothing_is_written_under_a_files_own_path(tmp_path):
    assert list(found(zipped({f"{tmp_path}/a.xml": b"a"})).values()) == [b"a"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (zipped({"a.xml": b"a" * 99})[:-30], "damaged or cut short"),
        (gzip.compress(b"a" * 99)[:-9], "damaged or cut short"),
        (zipped({"a.xml": b"a"}, zipfile.ZIP_BZIP2), "other than deflate"),
        (zipped({"a.xml": b"a" * 2**21}), "unpacks to more than 1 MiB"),
        (zipped({"a.xml.gz": gzip.compress(b"a" * 2**21)}), "unpacks to more than 1 MiB"),
        (zipped({f"{n}.txt": b"" for n in range(11)}), "too many files; the limit is 10"),
    ],
    ids=range(7),
)
def test_a_refusal_names_its_cause(data, cause, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(archive, "MAX_FILES", 10)
    with pytest.raises(BadInput, match=f"^junit: .*{cause}"):
        found(data)


def test_nesting_is_limited():
    data = zipped({"a.xml": b"a"})
    for _ in range(archive.MAX_NESTING - 1):
        data = zipped({"in.zip": data})
    assert list(found(data).values()) == [b"a"]
    with pytest.raises(BadInput, match="nested more than 4 deep"):
        found(zipped({"in.zip": data}))
