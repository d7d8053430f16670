"""A reproducer follows the facts in a trace, whatever the words, and an old trace gets those facts."""

import re

import pytest
from msgspec.structs import replace

from tests.running import run_tests, urcts
from tools.made_up_results import case, results
from urcts.paths import SUITE
from urcts.report.repro import reproducer
from urcts.results import store
from urcts.results.model import Failure, Statement
from urcts.runner import evidence

#: Deviations of the embedded OpenCL adapter, and a line of the program that shows each.
SHOWN = {
    "test_null_device_is_refused[opencl]": "// The crash comes from here on.",
    "test_command_leaks_nothing[command_buffer-opencl]": "before = heap_bytes();",
    "test_query[urDeviceGetInfo-PARTITION_TYPE-opencl]": "if (result == UR_RESULT_ERROR_",
    "test_query_that_fills_the_callers_buffers[urProgramGetInfo-BINARIES-opencl]": "if (result == UR_RESULT_",
    "test_null_and_set[urCommandBufferAppendMemBufferCopyExp-opencl]": "if (is_poison(",
    "test_saved[free_of_a_pending_source-opencl]": "->held)",
}


def chosen(run):
    return {name: each for each in run.cases for name in SHOWN if each.id.endswith(f"::{name}")}


def logic(run, failed):
    """The programs of a case, without the two places that quote a symptom."""
    made = [reproducer(run, failed, index).files for index in range(len(failed.failures))]
    quotes = r'\A.*?\n//\n|leave\(\s*BUG,\s*"(\\.|[^"\\])*"\)'
    return [
        re.sub(quotes, "", each.get("repro.c", ""), flags=re.S) + each.get("repro.sh", "") for each in made
    ]


def reloaded(run, folder):
    store.save(run, folder / "results.json")
    return store.load(folder)


@pytest.fixture(scope="module", params=["released", "fresh"])
def run(request, tmp_path_factory):
    if request.param == "released":
        whole = store.load(SUITE / "tests/samples/released/opencl.json.xz")
        return replace(whole, cases=list(chosen(whole).values()))
    folder = tmp_path_factory.mktemp("results")
    cases = [word for name in SHOWN for word in ("--case", f"*::{name}")]
    return urcts("run", "--backend", "opencl", "-n", 1, "--out", folder, *cases, folder=folder).results


@pytest.mark.parametrize("name", SHOWN)
def test_other_words_give_the_same_program(run, name, tmp_path):
    original = chosen(run)[name]
    reworded = replace(
        original,
        message="",
        failures=[replace(each, symptom="quelque chose", detail="") for each in original.failures],
        trace=[{**step, "why": "parce que"} if "why" in step else step for step in original.trace],
    )
    stored = reloaded(replace(run, cases=[reworded]), tmp_path)

    programs = logic(stored, stored.cases[0])

    assert programs == logic(run, original)
    assert any(SHOWN[name] in program.partition("int main(")[2] for program in programs)


def test_a_wrong_code_is_found_behind_the_clean_up(tmp_path):
    source = """
        @checks("urLoaderConfigEnableLayer")
        def test_it(ur):
            config = ur.urLoaderConfigCreate()
            try:
                ur.urLoaderConfigEnableLayer(config, "UR_LAYER_NONE")
            finally:
                ur.urLoaderConfigRelease(config)
        """
    run = run_tests(tmp_path, source).results
    [fresh] = run.cases
    bare = {"op": "failure", "index": 0, "check": {"kind": "result", "accepted": ["SUCCESS"]}}
    old = replace(fresh, trace=[bare if step["op"] == "failure" else step for step in fresh.trace])
    [old] = reloaded(replace(run, cases=[old]), tmp_path).cases

    for each in fresh, old:
        each.failures[0].symptom = "quelque chose"
        assert "ur_result_t result = urLoaderConfigEnableLayer(" in logic(run, each)[0]


def recorded(failure, statements=()):
    """A case whose one call returned `UNKNOWN`."""
    call = {"op": "call", "id": 1, "fn": "urLoaderTearDown", "args": []}
    returned = {"op": "return", "id": 1, "result": "UNKNOWN", "outputs": {}}
    steps = [call, returned, failure]
    return evidence.with_evidence(case(statements=list(statements)), "failed", steps, "").case


def test_the_statement_that_names_the_expected_code_is_quoted_first():
    statements = [Statement("a", "Returns INVALID_SIZE if wrong."), Statement("b", "Returns INVALID_VALUE.")]
    failed = recorded(
        evidence.failure("wrong", check={"kind": "result", "accepted": ["INVALID_VALUE"]}), statements
    )

    program = reproducer(results(failed), failed).files["repro.c"]

    assert re.findall(r"Spec: +Returns (\w+)", program) == ["INVALID_VALUE", "INVALID_SIZE"]


def migrated(folder, symptom, check=None, status="failed", where="", index=0):
    step = {"op": "failure", "index": index, **({"check": check} if check else {})}
    old = case("link", status, Failure(symptom, where=where), trace=[step])
    return reloaded(results(old), folder).cases[0].trace[0]


@pytest.mark.parametrize(
    ("exit_status", "phase", "pending", "symptom", "hangs", "at_exit"),
    [
        (-11, "running", True, "SIGSEGV in urQueueFinish", False, False),
        (None, "running", True, "timed out in urQueueFinish", True, False),
        (0, "running", False, "exit(0) between calls", False, False),
        (-40, "exiting", False, "signal 40 at exit", False, True),
        (None, "exiting", False, "timed out at exit", True, True),
        (-6, "exiting", True, "SIGABRT in urQueueFinish", False, False),
    ],
)
def test_a_death_is_the_same_recorded_or_migrated(
    tmp_path, exit_status, phase, pending, symptom, hangs, at_exit
):
    steps = [{"op": "call", "id": 1, "fn": "urQueueFinish", "args": []}] if pending else []
    status, step = evidence.death(steps, exit_status, phase)
    check = {"kind": "death", "hangs": hangs, "at_exit": at_exit}

    assert (step["symptom"], step["check"]) == (symptom, check)
    assert migrated(tmp_path, symptom, status=status)["check"] == check


def test_an_old_check_that_only_reads_like_a_death_is_none(tmp_path):
    assert "check" not in migrated(tmp_path, "timed out in urQueueFinish", where="test_a.py:1")


@pytest.mark.parametrize(
    ("words", "expression"),
    [
        ("allocated host memory", "heap_bytes()"),
        ("mapped memory", "mapped_bytes()"),
        ("the number of open files", "open_files()"),
        ("the number of threads", "count_threads()"),
        ("used device memory", "device_bytes(device)"),
    ],
)
def test_an_old_leak_keeps_its_gauge(tmp_path, words, expression):
    check = {"kind": "growth", "of": words, "rate": 8, "turns": 4}
    old = case("link", "failed", trace=[{"op": "loop"}, {"op": "failure", "index": 0, "check": check}])
    stored = reloaded(results(old), tmp_path)

    program = reproducer(stored, stored.cases[0]).files["repro.c"]

    assert f"before = {expression};" in program and f'printf("{words} grows by' in program


def test_an_old_failure_is_about_the_words_of_its_symptom(tmp_path):
    assert migrated(tmp_path, "urA gives UNKNOWN, not this")["about"] == ["UNKNOWN", "gives"]


@pytest.mark.parametrize(
    "damage", [{"index": 7}, {"index": None}, {"check": "x"}, {"check": {"kind": "growth", "of": []}}]
)
def test_a_damaged_old_step_does_not_cost_the_file(tmp_path, damage):
    assert damage.items() <= migrated(tmp_path, "wrong", **damage).items()
