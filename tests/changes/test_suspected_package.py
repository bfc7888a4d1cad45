"""Which of the packages that moved is marked, and which moves are no drift at all."""

from pathlib import Path

import pytest

from bot.changes.packages import changed
from bot.changes.records import Change
from tests.logs.joblog import job, report, step

DRIFTS = Path(__file__).parent / "drifts"  # recorded from pip and pytest, named after the culprit
SITE = "/opt/venv/lib/python3.11/site-packages"
WORKSPACE = "/home/runner/work/app/app"
BYSTANDERS = ("torch", "numpy", "requests", "click", "pytest", "pluggy", "importlib-metadata")


def changes(green: bytes, red: bytes) -> tuple[Change, ...]:
    failed = report(red)
    return changed(report(green).environment, failed.environment, failed.diagnosis)


def marked(error: str, *packages: str) -> list[str]:
    """The suspected packages, after these and all the bystanders have moved."""

    def install(version: str) -> str:
        wheels = " ".join(f"{name}-{version}" for name in (*BYSTANDERS, *packages))
        return step("pip install", f"Successfully installed {wheels}")

    found = changes(job(install("1.0")), job(install("2.0"), step("./ci.sh", error, code=1)))
    assert len(found) == len({*BYSTANDERS, *packages})
    return [change.name for change in found if change.suspected]


def traceback(*files: str, error: str = "ValueError: bad shape") -> str:
    frames = (f'  File "{file}", line 7, in call\n    return call()' for file in files)
    return "\n".join(["Traceback (most recent call last):", *frames, error])


@pytest.mark.parametrize("guilty", ["huggingface-hub", "numpy", "pydantic"])
def test_the_guilty_package_of_a_recorded_drift_is_first_and_alone_marked(guilty):
    first, *others = changes(
        (DRIFTS / f"{guilty}.green.log").read_bytes(), (DRIFTS / f"{guilty}.log").read_bytes()
    )
    assert (first.name, first.suspected) == (guilty, True)
    assert others
    assert not any(change.suspected for change in others)


@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("yaml", "pyyaml"),
        ("PIL.Image", "pillow"),
        ("cv2", "opencv-python-headless"),
        ("sklearn.utils", "scikit-learn"),
        ("dateutil", "python-dateutil"),
        ("google.protobuf", "protobuf"),
        ("ruamel.yaml", "ruamel-yaml"),
        ("flash_attn", "flash-attn"),
        ("triton.language", "pytorch-triton-rocm"),
        ("cupy", "cupy-cuda12x"),
        ("pkg_resources", "setuptools"),
        ("distutils", "setuptools"),
    ],
)
def test_a_module_leads_to_a_package_of_another_name(module, package):
    assert marked(f"ImportError: cannot import name 'x' from '{module}'", package) == [package]


def test_a_package_of_the_very_name_goes_before_one_that_is_named_alike():
    error = "AttributeError: module 'triton' has no attribute 'cdiv'"
    assert marked(error, "pytorch-triton", "triton") == ["triton"]


def test_a_shared_library_leads_to_its_package():
    error = "ImportError: libcudnn.so.9: cannot open shared object file: No such file or directory"
    assert marked(error, "nvidia-cudnn-cu12") == ["nvidia-cudnn-cu12"]


def test_an_extension_that_misses_a_symbol_of_torch_points_to_torch():
    error = f"ImportError: {SITE}/vllm/_C.abi3.so: undefined symbol: _ZN3c104cuda9SetDeviceEi"
    assert marked(error, "vllm") == ["torch"]


RAISED_IN_EINOPS = {
    "Python": traceback("app.py", f"{SITE}/torch/nn/module.py", f"{SITE}/einops/einops.py"),
    "by way of the standard library": traceback(
        "app.py", f"{SITE}/einops/einops.py", "/usr/lib/python3.11/json/decoder.py"
    ),
    "Windows": traceback("app.py", r"C:\venv\Lib\site-packages\einops\einops.py"),
    "pytest": f"""\
_________________ test_shape _________________
tests/test_shape.py:4: in test_shape
    fold(x)
{SITE}/einops/einops.py:52: in fold
    raise ValueError("bad shape")
E   ValueError: bad shape
_________________ test_other _________________
{SITE}/numpy/core.py:9: in stack""",
    "a crash, innermost frame first": f"""\
Fatal Python error: Segmentation fault

Current thread 0x00007f (most recent call first):
  File "{SITE}/einops/einops.py", line 52 in fold
  File "{WORKSPACE}/app.py", line 4 in main
  File "{SITE}/click/core.py", line 7 in invoke""",
}


@pytest.mark.parametrize("form", RAISED_IN_EINOPS)
def test_the_package_that_raised_is_marked(form):
    assert marked(RAISED_IN_EINOPS[form], "einops") == ["einops"]


POINTS_TO_NONE = {
    "a plain assertion": "E   assert 3 == 4",
    "a word of prose": "RuntimeError: too many requests are waiting",
    "a package that did not move": "ModuleNotFoundError: No module named 'einops'",
    "the standard library": "ModuleNotFoundError: No module named 'importlib.metadata'",
    "a test's name": "FAILED tests/test_numpy.py::test_torch[numpy] - assert 3 == 4",
    "the test harness": traceback(f"{SITE}/pluggy/_hooks.py", f"{SITE}/_pytest/runner.py"),
    "a package that called the project": traceback(f"{SITE}/click/core.py", f"{WORKSPACE}/app.py"),
    "the network": traceback(
        f"{SITE}/requests/adapters.py",
        error="requests.exceptions.ConnectionError: Temporary failure in name resolution",
    ),
    "an import in the test's source": """\
    def test_sum():
        import numpy
>       assert total() == 4
E       assert 3 == 4

tests/test_sum.py:3: AssertionError""",
    "a warning after the failure": f"""\
E   assert 3 == 4
=============== warnings summary ===============
{SITE}/numpy/core.py:167
  {SITE}/numpy/core.py:167: DeprecationWarning: `np.int` is deprecated""",
    "a compiler's include folder": f"""\
c++ -I{SITE}/torch/include -c ops.cpp -o ops.o
ops.cpp:3:1: error: expected ';' before 'int'""",
}


@pytest.mark.parametrize("error", POINTS_TO_NONE)
def test_none_is_marked_where_nothing_points_to_one(error):
    assert marked(POINTS_TO_NONE[error]) == []


def checkout(repo: str, folder: str = "") -> str:
    return f"Syncing repository: acme/{repo}\nWorking directory is '{WORKSPACE}{folder}'"


def moved(install: str) -> set[str]:
    """The packages that count as changed when `{v}` goes from 1.0 to 2.0."""
    green, red = (job(step("install", install.format(v=version))) for version in ("1.0", "2.0"))
    return {change.name for change in changes(green, red)}


INSTALLED = "Successfully installed acme_kernels-{v} dep-{v}"
OWN_INSTALLS = {
    "named like the repository": f"Syncing repository: acme/Acme-Kernels\n{INSTALLED}",
    "pip install .": f"""\
Processing {WORKSPACE}
Building wheels for collected packages: acme_kernels, dep
{INSTALLED}""",
    "pip install -e .": f"""\
Obtaining file://{WORKSPACE}
  Building editable for acme_kernels (pyproject.toml): started
{INSTALLED}""",
    "a wheel that the job built": f"Processing ./dist/acme_kernels-{{v}}-py3.whl\n{INSTALLED}",
    "uv": f" + acme-kernels=={{v}} (from file://{WORKSPACE})\n + dep=={{v}}",
    "pip list": f"""\
Package      Version Editable project location
------------ ------- -------------------------
acme_kernels {{v}}     {WORKSPACE}
dep          {{v}}""",
    "checked out after another repository": f"""\
{checkout("dep", "/dep")}
{checkout("app", "/app")}
 + dep=={{v}} (from file://{WORKSPACE}/dep)
 + acme-kernels=={{v}} (from file://{WORKSPACE}/app)""",
    "an old pip, which builds a wheel of the dependency alone": f"""\
Processing {WORKSPACE}
Using legacy 'setup.py install' for app, since package 'wheel' is not installed.
Building wheels for collected packages: dep
Successfully installed app-{{v}} dep-{{v}}""",
}


@pytest.mark.parametrize("how", OWN_INSTALLS)
def test_the_projects_own_version_is_no_drift(how):
    assert moved(OWN_INSTALLS[how]) == {"dep"}


@pytest.mark.parametrize(
    "source",
    [
        "Processing ./third_party/dep\nBuilding wheels for collected packages: dep",
        "Cloning into 'dep'...\nProcessing ./dep\nBuilding wheels for collected packages: dep",
        "Processing /tmp/downloads/dep-{v}-py3-none-any.whl",
    ],
    ids=["vendored", "cloned", "downloaded"],
)
def test_a_dependency_that_is_installed_from_a_local_path_does_drift(source):
    assert moved(f"{checkout('app')}\n{source}\nSuccessfully installed dep-{{v}}") == {"dep"}


REMOVALS = {
    "pip": "Successfully installed dep-{v}\n  Successfully uninstalled dep-{v}",
    "uv": " + dep=={v}\n - dep=={v}",
    "conda": """\
The following NEW packages will be INSTALLED:

  dep   main/linux-64::dep-{v}-py311_0

The following packages will be REMOVED:

  dep-{v}-py311_0""",
}


@pytest.mark.parametrize("tool", REMOVALS)
def test_an_uninstalled_version_is_not_the_one_in_use(tool):
    assert moved(REMOVALS[tool]) == set()
    assert moved(f"{REMOVALS[tool]}\nSuccessfully installed dep-3.0 other-{{v}}") == {"other"}


def test_uv_may_list_the_old_version_after_the_new_one():
    found = report(job(step("uv sync", " + dep==2.0\n - dep==1.0"))).environment
    assert found.packages == {"dep": "2.0"}


def test_a_package_that_only_the_failed_job_uninstalled_is_gone_and_marked():
    install = step("install", "Successfully installed dep-1.0")
    remove = step("tidy", "  Successfully uninstalled dep-1.0")
    fail = step("./ci.sh", "ModuleNotFoundError: No module named 'dep'", code=1)
    gone = Change("dep", "1.0", None, suspected=True)
    assert changes(job(install), job(install, remove, fail)) == (gone,)
