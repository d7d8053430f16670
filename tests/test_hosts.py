"""Other people's machines: their cores, their cards, their drivers and their compilers."""

import locale
import os
import shutil
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import psutil
import pytest

from fixtures import kernels, process
from fixtures.backends import hip
from fixtures.backends.base import Backend, Code
from fixtures.backends.cuda import architecture_for
from fixtures.sources import all_sources
from tests.running import compile_c, environment, run_tests
from tools import made_up_results
from urcts import system
from urcts.errors import NoRuntimeError
from urcts.paths import SUITE
from urcts.runner import visibility, workers
from urcts.runner.plan import Target

GIB = 1 << 30
SPIRV = [source for source in all_sources() if not source.cuda_only]
NVRTC_12 = (12, 0), [50, 60, 61, 70, 75, 80, 86, 89, 90]
NVRTC_13 = (13, 5), [75, 80, 86, 89, 90, 100, 120]


def gpu(index=0, backend="cuda", free=80 * GIB):
    return Target(made_up_results.device(f"{backend}-{index}", backend), 1, 0, index, free_memory=free)


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/ci/job", {"ci/cpu.max": "400000 100000", "ci/job/cpu.max": "max 100000"}, 4),
        ("0::/not/mounted", {"cpu.max": "50000 100000"}, 1),
        (
            "3:cpu,cpuacct:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_cgroups_quota_limits_the_cores(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: range(64))
    for name, text in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    assert workers.usable_cores(tmp_path, tmp_path) == cores


@pytest.mark.parametrize(
    ("targets", "count"),
    [
        ([Target(made_up_results.device(), 1, 0, 0, is_cpu=True, free_memory=GIB)], 16),
        ([gpu()], 8),
        ([gpu(), gpu(1, free=3 * GIB)], 3),
        ([gpu(free=GIB // 2)], 1),
    ],
)
def test_the_smallest_card_limits_the_workers(monkeypatch, targets, count):
    monkeypatch.setattr(workers, "usable_cores", lambda: 64)

    assert workers.default_workers(targets) == count


def test_the_suite_and_not_xdist_chooses_the_number_of_workers(tmp_path):
    source = f"""
        @checks("urQueueFinish")
        def test_count(ur, queue, workers):
            ur.urQueueFinish(queue)
            check.equal(workers, {min(workers.usable_cores(), 16)}, "another number of workers")
    """
    run = run_tests(tmp_path, source, "-n", "auto", PYTEST_XDIST_AUTO_NUM_WORKERS=17)

    assert run.statuses() == ["passed"], run.output


@pytest.mark.parametrize(
    ("targets", "given", "hidden"),
    [
        ([gpu(0), gpu(1), gpu(2)], {}, {}),
        ([gpu(2)], {}, {"CUDA_VISIBLE_DEVICES": "2"}),
        ([gpu(0), gpu(2)], {"CUDA_VISIBLE_DEVICES": "7,5,GPU-ab"}, {"CUDA_VISIBLE_DEVICES": "7,GPU-ab"}),
        ([gpu(backend="opencl")], {}, {"CUDA_VISIBLE_DEVICES": "-1"}),
        (
            [gpu(1)],
            {"ONEAPI_DEVICE_SELECTOR": "cuda:1"},
            {"CUDA_VISIBLE_DEVICES": "1", "ONEAPI_DEVICE_SELECTOR": "cuda:*"},
        ),
    ],
)
def test_gpus_that_were_left_out_are_hidden(monkeypatch, targets, given, hidden):
    monkeypatch.setattr(os, "environ", given)

    assert dict(visibility.hidings(targets, ["opencl", "cuda"], {"cuda": 3})).get("cuda", {}) == hidden


def test_hip_keeps_to_the_gpus_that_cudas_variable_shows(monkeypatch):
    monkeypatch.setattr(os, "environ", {"CUDA_VISIBLE_DEVICES": "2,3"})

    hidden = dict(visibility.hidings([gpu(0, backend="hip")], ["hip"], {"hip": 2}))

    assert hidden == {"hip": {"HIP_VISIBLE_DEVICES": "2"}}


def test_each_device_gets_kernels_that_were_compiled_for_it(monkeypatch):
    class Compiler(Backend):
        def compile(self, ur, device, source):
            return Code(b"for %d" % device, is_il=False)

    monkeypatch.setattr(kernels, "running", lambda: SimpleNamespace(target=gpu()))
    monkeypatch.setattr(kernels.backends, "for_device", lambda _: Compiler())
    monkeypatch.setitem(process.device_handles, "cuda-0", 10)

    codes = [kernels.Kernels(None, None, device).code("basic").data for device in (11, 10, 12, 10)]

    assert codes == [b"for 11", b"for 10", b"for 12", b"for 10"]


@pytest.mark.parametrize(
    ("card", "driver", "compiler", "target"),
    [(60, (12, 0), NVRTC_12, 60), (90, (13, 0), NVRTC_12, 90), (120, (13, 0), NVRTC_12, 90)],
)
def test_the_extras_compiler_serves_every_card_and_driver(card, driver, compiler, target):
    assert architecture_for(card, driver, *compiler) == target


@pytest.mark.parametrize(
    ("card", "driver", "compiler", "cause"),
    [
        (
            90,
            (13, 0),
            NVRTC_13,
            "NVRTC 13.5 writes PTX that this driver, of CUDA 13.0, cannot load.*urcts.cuda",
        ),
        (70, (13, 5), NVRTC_13, "cannot compile for this card, which is sm_70.*urcts.cuda"),
        (52, (12, 4), NVRTC_12, "need sm_60"),
        (80, (11, 8), NVRTC_12, "driver for CUDA 12"),
    ],
)
def test_a_compiler_that_cannot_serve_stops_the_run(card, driver, compiler, cause):
    with pytest.raises(NoRuntimeError, match=cause):
        architecture_for(card, driver, *compiler)


@pytest.mark.parametrize(
    "source", [each for each in all_sources() if not each.opencl_only], ids=lambda s: s.name
)
def test_kernel_compiles_for_the_oldest_nvidia_card_and_driver(source):
    pytest.importorskip("cuda.bindings.nvrtc")
    from fixtures.backends.cuda import _to_ptx

    encoding = locale.getencoding()
    ptx = _to_ptx(source.cuda_c(), [b"--gpu-architecture=compute_60", b"-rdc=true"])

    assert b".version 8.0\n.target sm_60" in ptx
    assert locale.getencoding() == encoding


@pytest.mark.parametrize("source", SPIRV, ids=lambda source: source.name)
def test_spirv_is_old_enough_for_intels_driver(source):
    _, minor, major, _ = source.spirv_file.read_bytes()[4:8]

    assert (major, minor) <= (1, 2)


@pytest.mark.skipif(not shutil.which("ocloc"), reason="needs ocloc, of intel-opencl-icd")
@pytest.mark.parametrize("card", ["tgllp", "dg2", "pvc"])
@pytest.mark.parametrize("source", SPIRV, ids=lambda source: source.name)
def test_kernel_builds_for_intels_cards(tmp_path, source, card):
    command = ["ocloc", "compile", "-spirv_input", "-file", source.spirv_file, "-device", card, "-q"]
    command += ["-options", "-ze-take-global-address -library-compilation"]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    # pvc's sub-groups have 16 or 32 lanes, and parameters end at 2048 bytes. The tests ask the device first.
    possible = (source.name, card) != ("sub_groups_of_8", "pvc") and source.name != "parameters_4096"
    assert (done.returncode == 0) == possible, done.stdout + done.stderr


def test_hip_python_calls_the_adapters_library(tmp_path):
    pytest.importorskip("hip")
    for name, version in [("adapters", 1), ("other", 2)]:
        library = tmp_path / name / "lib/libamdhip64.so"
        library.parent.mkdir(parents=True)
        code = f"int hipRuntimeGetVersion(int *v) {{ *v = {version}; return 0; }}"
        code += 'char *hipGetErrorName() { return ""; }'
        compile_c(code, "-shared", "-o", library)
    script = f"""
        import ctypes
        ctypes.CDLL("{tmp_path}/adapters/lib/libamdhip64.so")
        from fixtures.backends import hip
        print(hip.runtime().hipRuntimeGetVersion()[1])
    """

    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=environment(ROCM_PATH=tmp_path / "other"), cwd=SUITE, capture_output=True, text=True,
    )  # fmt: skip

    assert done.stdout == "1\n", done.stderr


def test_a_kernel_of_one_rocm_is_not_given_to_another(tmp_path, monkeypatch):
    library, ur = tmp_path / "libhiprtc.so.6", SimpleNamespace(urDeviceGetNativeHandle=lambda _: 0)
    source = next(source for source in all_sources() if not source.opencl_only)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(system, "loaded_libraries", lambda: [library])
    monkeypatch.setattr(hip, "compiler", lambda: SimpleNamespace(hiprtcVersion=lambda: (0, 9, 0)))
    monkeypatch.setattr(hip, "_architecture", lambda _: "gfx90a")
    monkeypatch.setattr(hip, "compile_text", lambda *_: library.read_bytes())

    for release in (b"6.4", b"6.1"):
        library.write_bytes(release)
        assert hip.Native().compile(ur, None, source).data == release
