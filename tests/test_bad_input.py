"""A wrong loader, header or option gets one clear message and its exit code."""

import ctypes.util
from pathlib import Path

import pytest

from tests.running import urcts
from urcts.runtime.locate import locate


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        (["--loader", "/no/such.so"], 2, "--loader /no/such.so: no such file"),
        (["--header", "/no/ur_api.h"], 2, "--header /no/ur_api.h: no such file"),
        (["--runtime", "/no/folder"], 2, "no such folder"),
        (["--runtime", "docs"], 3, "no lib/libur_loader.so there"),
        (["--loader", "README.md"], 3, "cannot be loaded"),
        (["--header", "README.md"], 3, "is not a ur_api.h"),
        (["--backend", "vulkan"], 2, "there is no backend 'vulkan'"),
        (["--backend", "hip"], 3, "hip: "),
        (["--device", "toaster"], 3, "there is no device 'toaster'"),
        (["--entry-point", "urProgramLnk"], 2, "Did you mean urProgramLink?"),
        (["--layers", "LEAK_CHEKING"], 2, "Did you mean UR_LAYER_LEAK_CHECKING?"),
        (["--shard", "3/2"], 2, "write I/N"),
        (["--shard", "1/10000"], 2, "below 10000"),
        (["--", "--backend", "hip"], 3, "hip: "),
        (["--cases-from", "/no/list"], 2, "/no/list: No such file"),
        (["--case", "\udcff"], 2, "must be UTF-8"),
        (["--loader", "/no/\x1b[2J"], 2, "/no/\\x1b[2J"),
        (["--markers"], 2, "nothing to gate"),
        (["--timeout", "soon"], 2, "a number of seconds"),
        (["--timeout", "nan"], 2, "more than 0"),
        (["--expectations", "/no/such.toml"], 2, "/no/such.toml"),
        (["--out", "README.md"], 2, "cannot write there"),
        (["--no-such-option"], 2, "--no-such-option"),
        (["conformance/no_such_folder"], 2, "no_such_folder"),
    ],
    ids=lambda value: ascii(" ".join(value))[1:-1] if isinstance(value, list) else "",
)
def test_wrong_argument(tmp_path, arguments, exit_code, message):
    run = urcts("run", "--out", tmp_path, *arguments)

    assert run.exit_code == exit_code
    assert message in run.output
    assert not (tmp_path / "results.json").exists()


def test_wrong_layer_in_the_environment(tmp_path):
    run = urcts("run", "--out", tmp_path, UR_ENABLE_LAYERS="UR_LAYER_LEAK_CHEKING")

    assert run.exit_code == 2
    assert "UR_ENABLE_LAYERS: this loader has no UR_LAYER_LEAK_CHEKING" in run.output


def test_library_that_is_no_loader():
    ctypes.CDLL(ctypes.util.find_library("m"))
    libm = next(
        row.split()[-1] for row in Path("/proc/self/maps").read_text().splitlines() if "/libm." in row
    )

    run = urcts("devices", "--loader", libm)

    assert run.exit_code == 3
    assert "does not export urAdapterGet" in run.output


def test_header_that_declares_more_than_the_loader_exports(tmp_path):
    text = Path(locate().header).read_text()
    header = tmp_path / "ur_api.h"
    header.write_text(text.replace("UR_APICALL urQueueFlush(", "UR_APICALL urQueueDrain("))

    run = urcts("devices", "--header", header)

    assert run.exit_code == 3
    assert "does not match" in run.output and "urQueueDrain" in run.output


def test_devices_says_why_an_adapter_is_absent():
    run = urcts("devices")

    assert run.exit_code == 0
    assert "opencl-" in run.output
    assert "hip: absent: this runtime has no libur_adapter_hip.so\n  Install ROCm" in run.output
