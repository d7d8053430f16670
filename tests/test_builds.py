"""A user's own build works as it is, and is the one that is tested."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.running import compile_c, run_arguments, run_tests, urcts
from urcts.cache import digest_of
from urcts.errors import NoRuntimeError
from urcts.runner.identity import refuse_foreign
from urcts.runtime import plug_ins, search_path
from urcts.runtime.binding import read_header
from urcts.runtime.locate import locate

EMBEDDED = locate()
LIBRARIES = Path(EMBEDDED.loader).parent
LINK = "conformance/program/test_link.py::test_two_objects_link_and_run[caller_first-opencl]"
SHORT_BUFFER = "conformance/queries/test_every_query.py::test_query[urDeviceGetInfo-VENDOR_ID-opencl]"


def touch(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    return file


def archive(file, source):
    file.parent.mkdir(parents=True, exist_ok=True)
    compile_c(source, "-c", "-o", file.with_suffix(".o"))
    file.unlink(missing_ok=True)
    subprocess.run(["ar", "rcsD", file, file.with_suffix(".o")], check=True)


def common(build, version):
    source = (
        f"const char *real_loader(void) {{ return {json.dumps(EMBEDDED.loader)}; }} int version = {version};"
    )
    archive(build / "lib/libur_common.a", source)


@pytest.fixture
def build(tmp_path):
    """A build tree whose static loader jumps into the embedded one, and needs a second archive."""
    names = list(read_header(EMBEDDED.header)[0].functions)
    lines = ["#include <dlfcn.h>", "const char *real_loader(void);"]
    for name in names:
        lines.append(f'__attribute__((visibility("hidden"))) void *to_{name};')
        jump = f".globl {name}; .type {name}, @function; {name}: jmp *to_{name}(%rip)"
        lines.append(f'__asm__(".pushsection .text; {jump}; .popsection");')
    lines.append("__attribute__((constructor)) static void start(void) {")
    lines.append("void *real = dlopen(real_loader(), RTLD_NOW);")
    lines += [f'to_{name} = dlsym(real, "{name}");' for name in names]
    tree, source = tmp_path / "my build", tmp_path / "source"
    archive(tree / "lib/libur_loader.a", "\n".join([*lines, "}"]))
    common(tree, 1)
    touch(source / "source/loader/ur_lib.cpp")
    shutil.copy(EMBEDDED.header, touch(source / "include/unified-runtime/ur_api.h"))
    (tree / "CMakeCache.txt").write_text(
        f"UR_STATIC_LOADER:BOOL=ON\nunified-runtime_SOURCE_DIR:STATIC={source}\n"
    )
    return tree


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def test_a_static_build_runs_and_is_named_by_its_libraries(tmp_path, build):
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(tmp_path / "source", *words)
    arguments = [
        *run_arguments(tmp_path / "out", [LINK, SHORT_BUFFER]),
        "--runtime",
        build,
        "--label",
        "nightly",
    ]

    run = urcts(*arguments, folder=tmp_path / "out")

    [runtime] = run.results.runtimes
    assert (run.exit_code, run.case(LINK).status) == (0, "passed"), run.output
    assert "the `intel` extra's driver is used" in run.output
    assert (runtime.label, runtime.commit) == ("nightly", git(tmp_path / "source", "rev-parse", "HEAD"))
    assert f"UR nightly, 2026.2.1, commit {runtime.commit[:9]}, build {runtime.id}" in run.output
    for name in ("libur_loader.a", "libur_common.a"):
        assert runtime.libraries[str(build / "lib" / name)] == digest_of(build / "lib" / name)

    urcts("repro", SHORT_BUFFER, "--results", tmp_path / "out", "--out", tmp_path / "repro")
    script = subprocess.run(["sh", tmp_path / "repro/repro.sh"], capture_output=True, text=True)
    assert script.returncode == 1, script.stderr
    assert (
        runtime.icd_loader_folder in (tmp_path / "repro/repro.sh").read_text() and runtime.icd_loader_folder
    )


def test_it_is_linked_again_only_when_an_archive_changes_or_the_cache_is_damaged(build):
    def listing():
        output = urcts("devices", "--runtime", build).output
        return "linking" in output, output.partition("(API")[0].split()[-1]

    (first, name), (second, same) = listing(), listing()
    Path(locate(build).loader).write_bytes(b"damaged")
    mended = listing()
    common(build, 2)
    changed, other = listing()

    assert (first, second, mended, changed) == (True, False, (True, name), True)
    assert name == same != other


def test_a_link_that_fails_says_why(build):
    (build / "lib/libur_common.a").unlink()

    run = urcts("devices", "--runtime", build)

    assert run.exit_code == 3
    assert "real_loader" in run.output and "UR_STATIC_LOADER=OFF" in run.output


def test_the_configured_loader_wins_over_a_stale_one(build):
    touch(build / "lib/libur_loader.so.0")

    assert locate(build).own_loader == str(build / "lib/libur_loader.a")


@pytest.mark.parametrize(
    ("loader", "header"),
    [
        ("lib", "include"),
        ("lib64", "include/unified-runtime"),
        ("compiler/latest/lib", "compiler/latest/include/sycl"),
        ("compiler/2025.1/lib", "compiler/2025.1/include/unified-runtime"),
        ("build/lib", "build/include/sycl"),
        ("lib/x86_64-linux-gnu", "include/unified-runtime"),
        ("usr/lib/x86_64-linux-gnu", "usr/include"),
    ],
)
def test_layouts(tmp_path, loader, header):
    files = touch(tmp_path / loader / "libur_loader.so.0"), touch(tmp_path / header / "ur_api.h")

    found = locate(tmp_path)

    assert (found.loader, found.header) == tuple(map(str, files))
    assert str(tmp_path / loader) in found.environment["LD_LIBRARY_PATH"].split(":")


def test_a_build_of_intel_llvm_takes_the_header_of_urs_sources(tmp_path):
    touch(tmp_path / "build/lib/libur_loader.so")
    header = touch(tmp_path / "unified-runtime/include/unified-runtime/ur_api.h")
    cache = f"CMAKE_HOME_DIRECTORY:INTERNAL={tmp_path}/llvm\n"
    cache += f"unified-runtime_SOURCE_DIR:STATIC={header.parents[2]}\n"
    (tmp_path / "build/CMakeCache.txt").write_text(cache)

    assert locate(tmp_path).header == str(header)


def test_a_link_to_a_loader_takes_that_loaders_runtime(tmp_path):
    touch(tmp_path / "ur/lib/libur_adapter_opencl.so")
    header = touch(tmp_path / "ur/include/ur_api.h")
    (tmp_path / "link.so").symlink_to(touch(tmp_path / "ur/lib/libur_loader.so.0"))

    assert locate(loader=tmp_path / "link.so").header == str(header)


@pytest.fixture
def lone(tmp_path):
    """The embedded loader in a prefix of its own, with no adapter beside it and no driver."""
    shutil.copy(EMBEDDED.loader, touch(tmp_path / "lone/lib/libur_loader.so.0"))
    shutil.copy(EMBEDDED.header, touch(tmp_path / "lone/include/ur_api.h"))
    for name in ("libsvml.so", "libirng.so", "libimf.so", "libintlc.so.5"):
        (tmp_path / "lone/lib" / name).symlink_to(LIBRARIES / name)
    return tmp_path / "lone"


@pytest.mark.parametrize(("variables", "setting"), [({}, "1"), ({"UR_ENABLE_LOADER_INTERCEPT": 0}, "0")])
def test_a_loader_with_one_adapter_dispatches_as_one_with_several_does(tmp_path, lone, variables, setting):
    source = f"""
        import os

        @checks("urDeviceGetInfo")
        def test_it(ur, device):
            check(ur.info(device, "NAME"), "the device has no name")
            check.equal(os.environ.get("UR_ENABLE_LOADER_INTERCEPT"), "{setting}", "another setting")
        """

    run = run_tests(tmp_path, source, "--runtime", lone, **variables)

    assert run.statuses() == ["passed"]
    assert run.results.runtimes[0].environment["UR_ENABLE_LOADER_INTERCEPT"] == setting


def test_another_runtimes_adapter_is_not_loaded(tmp_path, lone):
    arguments = [*run_arguments(tmp_path / "out", [LINK]), "--runtime", lone, "--backend", "level_zero"]

    run = urcts(*arguments, folder=tmp_path / "out", LD_LIBRARY_PATH=LIBRARIES)

    assert run.exit_code == 3
    assert f"{LIBRARIES}/libur_adapter_level_zero.so.0 belongs to another runtime" in run.output
    assert list(run.results.runtimes[0].libraries) == [str(lone / "lib/libur_loader.so.0")]


def test_a_foreign_adapter_that_is_loaded_all_the_same_is_refused(lone, monkeypatch):
    loaded = [str(lone / "lib/libur_loader.so.0"), str(LIBRARIES / "libur_adapter_level_zero.so.0")]
    with pytest.raises(NoRuntimeError, match="belongs to another runtime"):
        refuse_foreign(locate(lone), loaded)

    monkeypatch.setenv("UR_ADAPTERS_SEARCH_PATH", str(LIBRARIES))
    refuse_foreign(locate(lone), loaded)


@pytest.mark.parametrize(
    ("source", "needs", "exit_code", "message"),
    [
        ("int x;", "libumf.so.9", 3, "cannot be loaded: libumf.so.9"),
        ("int x;", None, 3, "undefined symbol: urGetPlatformProcAddrTable"),
        ("int urGetPlatformProcAddrTable() { return 1; }", None, 3, "is not built for version"),
        ("int x;", "libcuda.so.9", 0, "needs libcuda.so.9, which is not installed"),
    ],
    ids=["a library", "no adapter", "another version", "no driver"],
)
def test_an_adapter_that_cannot_be_loaded_is_an_error(tmp_path, lone, source, needs, exit_code, message):
    linked = []
    if needs:
        compile_c("int y;", "-shared", f"-Wl,-soname,{needs}", "-o", tmp_path / "needed.so")
        linked = ["-x", "none", "-Wl,--no-as-needed", tmp_path / "needed.so"]
    compile_c(source, "-shared", *linked, "-o", lone / "lib/libur_adapter_cuda.so.0")

    run = urcts("devices", "--runtime", lone)

    assert run.exit_code == exit_code and message in run.output, run.output


@pytest.mark.parametrize(
    ("selector", "excluded"),
    [
        ("!*:cpu", ["native_cpu"]),
        ("!*:gpu", ["cuda"]),
        ("!opencl:gpu", []),
        ("!opencl:*;!cuda:1", ["opencl", "cuda"]),
        ("cuda:0", ["opencl", "native_cpu"]),
    ],
)
def test_only_an_adapter_that_the_selector_keeps_out_may_be_broken(monkeypatch, selector, excluded):
    monkeypatch.setenv("ONEAPI_DEVICE_SELECTOR", selector)

    assert list(filter(plug_ins.selector_excludes, ["opencl", "cuda", "native_cpu"])) == excluded


@pytest.mark.parametrize(
    ("selector", "narrowed"),
    [("", "cuda:*"), ("cuda:1;opencl:*", "cuda:1"), ("*:gpu;!*:cpu;!hip:0", "cuda:gpu;!cuda:cpu")],
)
def test_a_selector_for_one_backend_selects_no_more_than_the_users(monkeypatch, selector, narrowed):
    monkeypatch.setenv("ONEAPI_DEVICE_SELECTOR", selector)

    assert plug_ins.selector_within("cuda") == narrowed


def test_no_other_adapter_takes_the_place_of_one_that_the_user_names(tmp_path):
    arguments = run_arguments(tmp_path / "out", [LINK])
    absent = urcts(*arguments, UR_ADAPTERS_SEARCH_PATH=tmp_path / "mine")
    touch(tmp_path / "mine/libur_adapter_opencl.so.0").write_bytes(b"no library" * 20)
    damaged = urcts(*arguments, UR_ADAPTERS_SEARCH_PATH=tmp_path / "mine")

    assert absent.exit_code == 2 and "does not exist" in absent.output
    assert damaged.exit_code == 3 and "cannot be loaded" in damaged.output


def test_with_no_driver_at_all_what_is_missing_is_named(tmp_path, lone):
    (tmp_path / "none").mkdir()

    run = urcts("devices", "--runtime", lone, "--backend", "opencl", OCL_ICD_VENDORS=tmp_path / "none")

    assert run.exit_code == 3
    assert "found no OpenCL driver" in run.output and "urcts[intel,opencl]" in run.output


def test_relative_paths_in_variables_mean_what_they_mean_in_the_shell(tmp_path, monkeypatch):
    (tmp_path / "adapters").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UR_ADAPTERS_SEARCH_PATH", "adapters")
    monkeypatch.setenv("LD_LIBRARY_PATH", "adapters")

    variables = search_path.environment(LIBRARIES / "libur_loader.so", LIBRARIES, LIBRARIES.parent)

    assert variables["UR_ADAPTERS_SEARCH_PATH"] == str(tmp_path / "adapters")
    assert variables["LD_LIBRARY_PATH"].endswith(f":{tmp_path}/adapters")
