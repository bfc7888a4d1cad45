"""Which errors are the same, and which are the machine's."""

import pytest

from bot.failures.errors import error_signature, machine_fault, same_error

WRAPPED = "RuntimeError: The engine did not start, as one of its workers has failed. It said "
CALLED = "CalledProcessError: Command '[python, -m, run, --nodes, all, train, --model, a, -v, -x]' "


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ("RuntimeError: No CUDA GPUs are available", "gpu"),
        ("RuntimeError: CUDA error: no CUDA-capable device is detected", "gpu"),
        ("RuntimeError: Found no NVIDIA driver on your system", "gpu"),
        ("OSError: [Errno 28] No space left on device", "disk"),
        ("RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer", "network"),
        ("DistStoreError: Timed out after 901 seconds waiting for clients", "network"),
        ("RuntimeError: HIP error: invalid device function", None),
        ("RuntimeError: no kernel image is available for execution on the device", None),
        ("AssertionError: Tensor-likes are not close!", None),
    ],
)
def test_which_errors_are_the_machines(error, kind):
    assert machine_fault(error) == kind


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (WRAPPED + "CUDA error: out of memory", WRAPPED + "CUDA error: misaligned address", False),
        (WRAPPED + "KeyError: 'rope'", WRAPPED + "TypeError: no bias", False),
        (WRAPPED + "OSError: no port 4312", WRAPPED + "OSError: no port 77", True),
        (WRAPPED + "KeyError: 'rope'", WRAPPED + "KeyError: 'ro...", True),
        (WRAPPED + "KeyError: 'rope'", WRAPPED + "KeyError: '...", True),
        (WRAPPED + "Exception: no weights", WRAPPED + "Exception: bad config", False),
        (WRAPPED + "KeyError: 'rope'", WRAPPED, True),
        (WRAPPED + "max error: 0.3 in dq", WRAPPED + "max error: 0.2 in dk", True),
        (WRAPPED + "AssertionError: 'a' != 'b'", WRAPPED + "AssertionError: 'a' != 'c'", True),
        (CALLED + "returned non-zero exit status 1.", CALLED + "died with <SIGSEGV: 11>.", False),
        (CALLED + "timed out after 61.2 seconds", CALLED + "timed out after 60 seconds", True),
        ("assert 1 == 2", "AssertionError: assert nan == -0.5", True),
        ("assert 'a < b' == 'c'", "assert 'xyz' == ''", True),
        ("assert [1, 2] == [1, 3]", "assert [1, 2, 3, 4, 5...", True),
        ("assert 200 == 404", "assert [] == [1, 2]", False),
        ("assert 0.1 == 0.92", "assert 0.1 > 0.92", False),
        ("TimeoutError: rank 3 after 61.5s", "TimeoutError: rank 0 after 60.1s", True),
        ("OSError: cannot lock /tmp/a1/x", "OSError: cannot lock /tmp/zz9/x", True),
        ("ValueError: the loss is nan", "ValueError: the loss is 7.5", True),
        ("AssertionError: Tensor-likes are not close!", "AssertionError: Tensor-li...", True),
        ("OSError: node-a0 is down", "OSError: node-b1 is down", True),
        ("KeyError: 'rank'", "", True),
        *(
            (form.format(one), form.format(other), True)
            for form, one, other in [
                ("OSError: {} is down", "gpu-a0", "node-west2"),
                ("OSError: {} is down", "gpu-b3.east.example.org", "10.0.0.7"),
                ("OSError: no answer from {}:8000", "rack-e1", "amd-2x.lab.example.org"),
                ("OSError: no answer from tcp://{}:29500", "atlas", "zeus"),
                ("OSError: no GPU on node {}", "mi300-a0", "mi300-b3"),
                ("OSError: ci@{}: Permission denied", "atlas", "zeus"),
                ("OSError: no GPU on host {} today", "atlas", "zeus"),
                ("OSError: no GPU, hostname='{}'", "rack-e1", "rack-w2"),
                ("{}:41:52 [0] NCCL WARN no link", "atlas", "zeus"),
                ("srun: error: {}: task 0: Killed", "atlas", "zeus"),
            ]
        ),
        *(
            (form.format(one), form.format(other), False)
            for form, one, other in [
                ("OSError: no answer from {}:5432", "redis", "postgres"),
                ("OSError: no answer from https://{}:443", "pypi.org", "github.com"),
                ("OSError: could not resolve host: {}", "pypi.org", "github.com"),
                ("OSError: could not resolve host: {}", "s3.example.org", "cdn-lfs.example.org"),
                ("OSError: no answer from {}", "redis-cache:6379", "postgres-db:5432"),
                ("OSError: no answer from {}", "mongo:27017", "memcached:11211"),
                ("fatal: git@{}: Permission denied", "github.com", "gitlab.com"),
                ("Error: Cannot find module '{}'", "node-fetch", "node-gyp"),
                ("Error: no version matches left-pad@{}", "latest", "next"),
                ("RuntimeError: no shape for node {}", "conv1", "matmul2"),
                ("RuntimeError: no shape for node '{}'", "layer-norm", "self-attn"),
                ("KeyError: ('{}', 4096)", "fp8", "bf16"),
                ("RuntimeError: {}: task 3 crashed", "build", "lint"),
                ("ValueError: no kernel for {}", "llama-7b", "qwen-7b"),
                ("ValueError: no kernel for {}", "gemm-f16", "conv-f16"),
                ("ValueError: the copy to host {}", "failed", "overflowed"),
                ("ValueError: see {}.cpp:1234", "ring2", "mesh2"),
            ]
        ),
        ("KeyError: 'rank'", "KeyError: 'world'", False),
        ("TypeError: no", "ValueError: no", False),
    ],
)
def test_errors_are_compared_without_what_varies(one, other, same):
    assert same_error(error_signature(one), error_signature(other)) is same
