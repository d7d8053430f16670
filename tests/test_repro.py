"""A reproducer fails while its bug is there and passes once it is gone, whatever text the results hold."""

import copy
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.running import run_with_fault
from tools import made_up_results
from tools.reproducers import run_script
from tools.wine import mingw
from urcts import cli
from urcts.paths import SUITE
from urcts.report.repro import data, library, reproducer
from urcts.results import store
from urcts.results.model import Failure, Statement
from urcts.results.text import line, printable
from urcts.runtime.locate import locate
from urcts.runtime.recorder import describe_data
from urcts.runtime.trace import name_steps

RETAIN = "test_count_moves_by_one_and_the_last_reference_works"
#: For each kind of bug: the fault, the case that it fails, and what the program then says.
BUGS = {
    "wrong code": (
        "result=UNKNOWN:urMemRetain",
        f"{RETAIN}[urMemRetain-buffer-opencl]",
        "urMemRetain returned UR_RESULT_ERROR_UNKNOWN",
    ),
    "wrong bytes": (
        "odd_tail_lost:urEnqueueMemBufferCopy",
        "test_range_moves_and_nothing_else[urEnqueueMemBufferCopy-opencl]",
        r"byte \d+ of \d+ is 0x\w\w, expected 0x\w\w",
    ),
    "crash": (
        "segv:urQueueRetain",
        f"{RETAIN}[urQueueRetain-queue-opencl]",
        "BUG: the process crashed: Segmentation fault",
    ),
    "lost dependency": (
        "wait_list_dropped:urEnqueueUSMFill",
        "test_command_waits_for_every_event[usm_fill-opencl]",
        "BUG: .*before its dependency",
    ),
    "kernel": (
        "value_32_bits:urEnqueueKernelLaunchWithArgsExp",
        "test_scalars[enqueued-opencl]",
        r"byte \d+ of \d+ is",
    ),
    "wrong text": (
        "options_dropped:urProgramBuild",
        "test_last_build_counts[core-opencl]",
        'options is ""',
    ),
    "hang": (
        "hang:urSamplerRetain",
        f"{RETAIN}[urSamplerRetain-sampler-opencl]",
        "BUG: the process hangs",
    ),
}
HOSTILE = {
    "quotes": '"); puts("x"); \' " %s%n 100%',
    "comments": "*/ #error x\n#error x\r#error x\n/* ends in a backslash \\",
    "joined lines": "a \\\n#error x \\ \n b ??/\n ??= ??) ends in a trigraph ??/",
    "shell": "$(touch made) `touch made` '; touch made; ' \"; touch made; \"\ntouch made",
    "control bytes": "a\0b\x1b[2J\x07\x08\x7f\x85 \u2028 \u202e é",
    "markdown": "```\n````\n# x\n</details><script>x</script> ![x](x.png) [x](x) <b>x</b> **x**",
}
hostile = pytest.mark.parametrize("text", HOSTILE.values(), ids=list(HOSTILE))

DEVICE = {"op": "device", "backend": "opencl", "platform": 0, "device": 0}
WRONG_CODE = {"op": "failure", "index": 0, "check": {"kind": "result", "accepted": ["SUCCESS"]}}


def call(function, result="SUCCESS", **arguments):
    """Each argument is its C type and its value."""
    listed = [[name, *argument] for name, argument in arguments.items()]
    return {"op": "call", "fn": function, "args": listed, "result": result}


def handle(kind, name):
    return f"ur_{kind}_handle_t", {"ref": name}


def new(kind, name):
    ctype = f"ur_{kind}_handle_t"
    return f"{ctype} *", {"out": ctype, "count": 1, "values": [{"new": name}]}


def refused_layer(name="UR_LAYER_NONE"):
    """A trace that needs no device, and whose last call fails on any loader."""
    return [
        call("urLoaderConfigCreate", phLoaderConfig=new("loader_config", "loader_config1")),
        call(
            "urLoaderConfigEnableLayer",
            "LAYER_NOT_PRESENT",
            hLoaderConfig=handle("loader_config", "loader_config1"),
            pLayerName=("const char *", {"str": name}),
        ),
        WRONG_CODE,
    ]


def embedded_runtime(**fields):
    return made_up_results.runtime(loader=locate().loader, header=locate().header, **fields)


def failing(trace, **fields):
    case = made_up_results.case("link", "failed", trace=trace, **fields)
    return made_up_results.results(case, runtimes=[embedded_runtime()])


@pytest.fixture
def repro(tmp_path, capsys):
    """Runs the command on results or their folder, into `tmp_path / "out"`. Gives its code and output."""

    def command(results, *arguments):
        if not isinstance(results, Path):
            store.save(results, tmp_path / "results.json")
            results = tmp_path
        code = cli.main(["repro", "--results", str(results), "--out", str(tmp_path / "out"), *arguments])
        return code, "".join(capsys.readouterr())

    return command


def written(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


# Real bugs


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The folder of the results that show each bug. The hang runs apart, for its short timeout."""
    folders = {}
    for bugs, timeout in ([bug for bug in BUGS if bug != "hang"], 120), (["hang"], 6):
        folder = tmp_path_factory.mktemp("results")
        faults, cases = ",".join(BUGS[bug][0] for bug in bugs), [f"*::{BUGS[bug][1]}" for bug in bugs]
        run = run_with_fault(folder, faults, cases, "--timeout", timeout)
        assert (run.exit_code, len(run.results.cases)) == (1, len(bugs)), run.output
        folders.update(dict.fromkeys(bugs, folder))
    return folders


@pytest.mark.parametrize("bug", BUGS)
def test_program_fails_on_the_faulty_loader_and_passes_on_the_real_one(recorded, repro, tmp_path, bug):
    fault, case, complaint = BUGS[bug]
    code, output = repro(recorded[bug], case)
    assert (code, sorted(written(tmp_path / "out"))) == (0, ["report.md", "repro.c", "repro.sh"]), output

    faulty = run_script(tmp_path / "out", URCTS_FAULT=fault, CFLAGS="-DPATIENCE=1")
    real = run_script(tmp_path / "out", locate().loader, locate().header, URCTS_FAULT=fault, CFLAGS="-O2")

    assert faulty.returncode == 1 and re.search(complaint, faulty.stdout), faulty.stdout
    assert real.returncode == 0 and "FIXED: " in real.stdout, real.stdout


def test_program_holds_its_kernel_as_il_and_shows_its_source(recorded, repro, tmp_path):
    repro(recorded["kernel"], BUGS["kernel"][1])

    program = (tmp_path / "out" / "repro.c").read_text()
    assert "urProgramCreateWithIL(context, spirv," in program
    assert re.search(r"^// +KERNEL\b", program, re.MULTILINE)


def test_pruning_keeps_the_bug_and_whole_keeps_more(recorded, repro, tmp_path):
    fault, case, _ = BUGS["wrong code"]
    calls = []
    for arguments in [], ["--whole"]:
        repro(recorded["wrong code"], case, *arguments)
        calls.append((tmp_path / "out" / "repro.c").read_text().count("CHECK(ur"))
        assert run_script(tmp_path / "out", URCTS_FAULT=fault).returncode == 1

    assert 0 < calls[0] < calls[1]


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"URCTS_FAULT": "result=UNKNOWN:urContextCreate"}, "INCONCLUSIVE: .*urContextCreate"),
        ({"URCTS_FAULT": "segv:urContextCreate"}, "INCONCLUSIVE: the process crashed"),
        ({"URCTS_FAULT": "exit0:urContextCreate"}, "INCONCLUSIVE: "),
        ({"CC": "false"}, ""),
    ],
    ids=["error", "crash", "exit", "compiler"],
)
def test_another_problem_is_neither_the_bug_nor_its_fix(recorded, repro, tmp_path, variables, complaint):
    repro(recorded["crash"], BUGS["crash"][1])

    done = run_script(tmp_path / "out", **variables)

    assert done.returncode == 125 and re.search(complaint, done.stdout), done.stdout


def test_measure_counts_a_program_that_misses_its_bug_as_wrong(recorded):
    """Without the fault, the loader is faithful."""
    words = [sys.executable, "-m", "tools.reproducers", recorded["hang"], "--untriaged"]
    done = subprocess.run(words, cwd=SUITE, capture_output=True, text=True)

    assert done.returncode == 1
    assert done.stdout.endswith("works for 0 of 1 (0%). No program: 0. Wrong: 1.\n")


@pytest.mark.parametrize(("stability", "runs"), [("steady", 1), ("flaky", 10)])
def test_script_repeats_a_program_that_may_be_a_race(repro, tmp_path, stability, runs):
    trace = refused_layer("UR_LAYER_PARAMETER_VALIDATION")
    repro(failing(trace, stability=stability), "link")

    done = run_script(tmp_path / "out")

    assert (done.returncode, done.stdout.count("FIXED: ")) == (0, runs)


@pytest.mark.parametrize("compiler", [["cc"], mingw.COMPILER], ids=["linux", "windows"])
@pytest.mark.parametrize("backend", library.DRIVERS)
def test_held_event_compiles_for_each_backend(backend, compiler, tmp_path):
    context = handle("context", "context1")
    devices = ("const ur_device_handle_t *", {"array": "ur_device_handle_t", "items": [{"ref": "device"}]})
    events = ("const ur_event_handle_t *", {"array": "ur_event_handle_t", "items": [{"ref": "held1"}]})
    trace = [
        {**DEVICE, "backend": backend},
        call(
            "urContextCreate",
            DeviceCount=("uint32_t", 1),
            phDevices=devices,
            pProperties=("const ur_context_properties_t *", None),
            phContext=new("context", "context1"),
        ),
        call("urContextRetain", hContext=context),
        {"op": "hold", "ref": "held1", "context": context[1]},
        {"op": "let_go_after", "ref": "held1", "seconds": 0.05},
        call("urEventWait", numEvents=("uint32_t", 1), phEventWaitList=events),
        {"op": "still_held", "ref": "held1"},
        {"op": "failure", "index": 0, "check": {"kind": "held"}},
    ]
    device = made_up_results.device(f"{backend}-gpu", backend)
    case = made_up_results.case("link", "failed", on=device, trace=trace)
    reproducer(made_up_results.results(case, devices=[device]), case).save(tmp_path)

    flags = ["-std=gnu2x", "-Wall", "-Wextra", "-Werror", "-I", Path(locate().header).parent]
    done = subprocess.run([*compiler, *flags, "-c", "repro.c"], cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
    assert library.DRIVERS[backend][0] in (tmp_path / "repro.c").read_text()


def test_copied_part_of_a_pattern_is_spelt_as_such():
    source, target = (bytes(data._pattern_byte(seed, i) for i in range(600)) for seed in (1, 2))

    pieces = data.pieces(target[:29] + source[13:513] + target[529:], {1: 600, 2: 600})

    assert pieces == [("pattern", 0, 29, 2, 0), ("pattern", 29, 500, 1, 13), ("pattern", 529, 71, 2, 529)]


@pytest.mark.parametrize("odd_byte", [7, 8], ids=["uniform", "not uniform"])
def test_large_data_is_replayed_if_it_is_all_one_byte(odd_byte):
    content = np.full(1 << 20, 7, np.uint8)
    content[5] = odd_byte
    place = {"at": {"space": "at", "address": 1 << 30}, "data": describe_data(content)}
    trace, _ = name_steps(
        [
            {"op": "host", "address": 1 << 30, "size": content.size, "alignment": 64},
            {"op": "compare", **place},
            {"op": "failure", "check": {"kind": "bytes"}},
        ]
    )
    results = failing(trace)

    made = reproducer(results, results.cases[0])

    if odd_byte == 7:
        assert "memset(expected, 0x07, 1048576);" in made.files["repro.c"]
    else:
        assert made.obstacle == "the trace does not keep data of 1,048,576 bytes"


@pytest.mark.parametrize(("returned", "check"), [("urUSMFree", {"kind": "held"}), ("", None)])
def test_check_during_a_hold_is_tied_to_a_call_only_if_it_names_its_return(returned, check):
    free = {"op": "call", "id": 1, "fn": "urUSMFree", "args": []}
    failure = {"op": "failure", "check": {"kind": "held", "timed": False, "fn": returned}}

    trace, _ = name_steps([free, {"op": "return", "id": 1, "result": "SUCCESS", "outputs": {}}, failure])

    assert trace[-1].get("check") == check


@pytest.mark.parametrize(
    ("name", "stamp", "tied"), [("END", 0, True), ("END", 7, False), ("START", 0, False)]
)
def test_time_stamp_is_looked_at_again_only_if_it_is_named_and_zero(name, stamp, tied):
    arguments = [
        ["propName", "ur_profiling_info_t", {"name": f"UR_PROFILING_INFO_COMMAND_{name}", "value": 0}],
        ["pPropValue", "void *", {"out": "uint64_t", "count": 1}],
    ]
    trace, _ = name_steps(
        [
            {"op": "call", "id": 1, "fn": "urEventGetProfilingInfo", "args": arguments},
            {"op": "return", "id": 1, "result": "SUCCESS", "outputs": {"pPropValue": [stamp]}},
            {"op": "failure", "check": {"kind": "stamp", "name": "END"}},
        ]
    )

    assert ("check" in trace[-1]) == tied


# Cases with no program


@pytest.mark.parametrize(
    ("trace", "reason"),
    [
        ([{"op": "opaque", "why": "the case calls UR from several threads"}, *refused_layer()], "threads"),
        ([*refused_layer()[:2], {"op": "failure", "index": 0}], "something that the trace does not hold"),
        (refused_layer()[1:], "an object of another process"),
    ],
    ids=["threads", "no check", "unknown object"],
)
def test_case_that_cannot_be_replayed_says_so_and_gives_the_trace(repro, tmp_path, trace, reason):
    repro(failing(refused_layer()), "link")  # its program must not stay

    code, output = repro(failing(trace), "link")

    files = written(tmp_path / "out")
    assert (code, sorted(files)) == (1, ["report.md", "trace.txt"])
    for text in output, files["report.md"]:
        assert re.search(f"No C program can replay this, because .*{reason}", text)
    for text in files.values():
        assert 'pLayerName="UR_LAYER_NONE") -> LAYER_NOT_PRESENT' in text


# Hostile text


def with_text_everywhere(text, trace):
    device = made_up_results.device(
        name=text, platform=text, driver=text, environment={"UR_NEEDED": text, text: "1"}
    )
    case = made_up_results.case(
        "link",
        "failed",
        Failure(f"wrong: {text}", text, where=text, deviation=text),
        Failure(text, deviation=text, level="should"),
        on=device,
        id=f"conformance/a/test_b.py::test_link[{text}]",
        output=text,
        statements=[Statement("key", text)],
        trace=trace,
    )
    settings = {"UR_RECORDED": text, "CC": "touch made", "CFLAGS": "-no-such-flag", "here": "/"}
    runtime = embedded_runtime(release=text, environment=settings)
    return made_up_results.results(case, devices=[device], runtimes=[runtime])


@hostile
def test_text_stays_text_in_c_and_the_shell(repro, tmp_path, text):
    code, output = repro(with_text_everywhere(text, refused_layer(text)), "link")
    folder = tmp_path / "out"
    for shown in output, *written(folder).values():
        assert shown == printable(shown)

    done = run_script(folder, CFLAGS="-trigraphs")

    assert (code, done.returncode) == (0, 1), done.stdout
    assert done.stdout.endswith(f"\nBUG: wrong: {line(text)}\n")
    assert text.encode() + b"\0" in (folder / "repro").read_bytes()
    assert not (folder / "made").exists()


@hostile
def test_paths_stay_text_in_the_shell(repro, tmp_path, text):
    results = failing(refused_layer())
    results.runtimes = [
        made_up_results.runtime(loader=f"/{text}/lib/loader.so", header=f"/{text}/include/ur_api.h")
    ]
    repro(results, "link")

    assert run_script(tmp_path / "out", CC="false").returncode == 125
    assert not (tmp_path / "out" / "made").exists()


def markup(document):
    """The characters that CommonMark acts on, line by line: not those in code, or after a backslash."""
    fenced = r"^(`{3,})\w*\n.*?^ {0,3}\1`* *$"
    escape_or_span = r"\\[^\w\s]|(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)"
    prose = re.sub(escape_or_span, "", re.sub(fenced, "", document, flags=re.MULTILINE | re.DOTALL))
    return [re.findall(r"[`*#<>\[\]$]", row) for row in prose.splitlines()]


@hostile
@pytest.mark.parametrize("replayable", [True, False], ids=["program", "trace"])
def test_text_stays_text_in_markdown(text, replayable):
    def structure(text):
        opaque = [] if replayable else [{"op": "opaque", "why": text}]
        results = with_text_everywhere(text, [*opaque, *refused_layer(text)])
        return markup(reproducer(results, results.cases[0]).files["report.md"])

    assert structure(text) == structure("plain")


def places(value, path=()):
    """The path of everything inside a trace."""
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inside:
        yield (*path, key)
        yield from places(item, (*path, key))


@pytest.mark.parametrize("bug", ["wrong code", "crash", "wrong bytes"])
def test_no_damage_to_a_trace_becomes_code_or_a_traceback(recorded, bug):
    results = store.load(recorded[bug])
    [case] = [case for case in results.cases if case.id.endswith(BUGS[bug][1])]
    case.failures = case.failures[:1]
    end = next(at for at, step in enumerate(case.trace) if step["op"] == "failure")
    intact, marker = case.trace[: end + 1], "1); injected("
    kinds = {(intact[path[0]].get("fn", intact[path[0]]["op"]), path[-1]): path for path in places(intact)}
    for path in kinds.values():
        for damage in marker, None, {"ref": marker}:
            case.trace = [copy.deepcopy(step) if at == path[0] else step for at, step in enumerate(intact)]
            parent = case.trace
            for key in path[:-1]:
                parent = parent[key]
            parent[path[-1]] = damage if len(path) > 1 else {}

            made = reproducer(results, case)

            code = re.sub(r'"(\\.|[^"\\\n])*"|//.*', "", made.files.get("repro.c", ""))
            assert "injected" not in code and bool(made.obstacle) != bool(code), path


# Bad input


def several_cases():
    other = made_up_results.device("opencl-other")
    return made_up_results.results(
        made_up_results.case("build"),
        made_up_results.case("link/small", "failed"),
        made_up_results.case("link/big", "failed"),
        made_up_results.case("link/big", "failed", on=other),
        devices=[made_up_results.device(), other],
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["lnik[small"],
            r"'lnik\[small' names no case and no cause\. The nearest cases that failed:\n.*small",
        ),
        (["test_build"], "has nothing to reproduce: its status is passed"),
        (["::test_link"], r"names 2 cases that failed:\n.*big.*\n.*small"),
        (["big"], r"several devices\. Give --device:\n  opencl-cpu\n  opencl-other"),
        (["big", "--device", "gpu"], "no device 'gpu'. They have:\n  opencl-cpu"),
        (["small", "--failure", "2"], "the case's failures are:\n  1. urProgramLink returned"),
        (["small", "--failure", "0"], "the case's failures are:"),
        (["small", "--results", "no-such-results"], "no-such-results: cannot read it"),
        (["small", "--out", __file__], "name a folder"),
        (["small", "--out", f"{__file__}/below"], "Not a directory"),
    ],
)
def test_wrong_arguments_get_a_clear_error(repro, tmp_path, arguments, message):
    code, output = repro(several_cases(), *arguments)

    assert code == 2 and re.search(message, output), output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("trace", "reason"),
    [
        ([], "the results hold no trace of it"),
        ([{"fn": "urLoaderInit"}, *refused_layer()], "the trace is damaged"),
        ([{**refused_layer()[1], "args": 7}, WRONG_CODE], "the trace is damaged"),
        ([call("system", "UNKNOWN"), WRONG_CODE], "the trace is damaged: 'system' is no name in C"),
        (
            [call("urA", "UNKNOWN", p=("void *", {"blob": "0", "size": 1})), WRONG_CODE],
            "the results lack data",
        ),
    ],
    ids=["empty", "no op", "no arguments", "foreign function", "lost data"],
)
def test_damaged_trace_gets_a_clear_reason_and_no_program(repro, tmp_path, trace, reason):
    code, output = repro(failing(trace), "link")

    assert code == 1 and f"because {reason}" in output, output
    assert not (tmp_path / "out" / "repro.c").exists()


def test_the_windows_script_restores_the_code_page_before_it_can_end():
    run = failing(refused_layer())
    run.devices[0].system, run.runtimes[0].loader = "windows", "C:\\J\u00fcrgen\\ur_loader.dll"

    before, _, after = reproducer(run, run.cases[0]).files["repro.cmd"].partition("chcp %page% >nul")

    assert "chcp 65001" in before and "exit /b" not in before
    assert "exit /b" in after and after.isascii()
