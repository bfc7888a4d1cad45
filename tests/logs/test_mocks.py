"""A network error that a mock raised will come back in a retry."""

import pytest

from tests.logs.joblog import diagnosis, failing

RESET = "ConnectionResetError: [Errno 104] Connection reset by peer"
OUTAGE = "HTTPError: 503 Server Error: Service Unavailable"
MOCK = "/usr/lib/python3.11/unittest/mock.py"
TRACEBACKS = {
    "pytest's long": ">       raise effect\nE       {error}\n\n{file}:1183: {name}",
    "pytest's short": "{file}:1183: in call\n    raise effect\nE   {error}",
    "pytest's line": "E   {error}\n{file}:1183: {error}",
    "Python's": 'Traceback (most recent call last):\n  File "{file}", line 1183, in call\n'
    "    raise effect\n{error}",
}


def raised_in(file, form=TRACEBACKS["pytest's long"], error=RESET):
    return form.format(file=file, error=error, name=error.partition(":")[0])


@pytest.mark.parametrize("form", TRACEBACKS.values(), ids=TRACEBACKS)
@pytest.mark.parametrize(
    ("file", "transient"),
    [
        (MOCK, False),
        (r"C:\Python311\Lib\unittest\mock.py", False),
        ("site-packages/responses/__init__.py", False),
        ("site-packages/respx/router.py", False),
        ("site-packages/urllib3/response.py", True),
    ],
)
def test_the_frame_that_raised_it_decides(form, file, transient):
    found = diagnosis(failing(f"{raised_in(file, form)}\nFAILED t.py::test_get - {RESET}"))
    assert (found.kind, found.transient) == ("network", transient)


def test_a_real_error_that_only_passes_through_a_mock_is_transient():
    patched = f"{MOCK}:1378: in patched\n    return func(*args)\n"
    real = raised_in("/usr/lib/python3.11/ssl.py", TRACEBACKS["pytest's short"])
    assert diagnosis(failing(patched + real)).transient


def test_an_error_that_wraps_a_mocked_one_is_not():
    link = "The above exception was the direct cause of the following exception:"
    outer = raised_in("hub.py", error=RESET.replace("ConnectionResetError", "OSError: no model"))
    assert not diagnosis(failing(f"{raised_in(MOCK)}\n\n{link}\n\n{outer}")).transient


def test_a_mocked_error_forbids_a_retry_for_a_real_one_beside_it():
    output = f"{raised_in('hub.py', error=OUTAGE)}\n{raised_in(MOCK)}"
    assert not diagnosis(failing(output)).transient
