"""One bug is one cause, two bugs are two, and the commands under a cause lead to that cause."""

import dataclasses
import shlex

import pytest
from msgspec.structs import replace

from tests.running import faulty_loader, run_arguments, urcts
from tools import causes as measure
from tools import made_up_results as made_up
from tools.made_up_results import case, deviation, results
from tools.reproducers import run_script
from urcts import cli
from urcts.paths import SUITE
from urcts.report.repro import for_cause
from urcts.report.summary import summary
from urcts.results import expectations, store
from urcts.results.acceptance import gating
from urcts.results.causes import causes
from urcts.results.expect import revised
from urcts.results.gate import judge
from urcts.results.model import Failure, Frame

REFERENCE = SUITE / "reports" / "reference"
RETAIN = "test_count_moves_by_one_and_the_last_reference_works"
OVERRUN = "one_byte_more:urEnqueueMemBufferCopy"
CRASH = "segv:urSamplerRetain"
#: Each fault, and cases that it alone makes fail. The barrier's case uses the copy only for its set-up.
PLANTED = {
    OVERRUN: [
        "test_range_moves_and_nothing_else[urEnqueueMemBufferCopy-opencl]",
        "test_on_each_kind_of_buffer[sub_buffer-urEnqueueMemBufferCopy-opencl]",
        "test_command_waits_for_every_event[buffer_copy-opencl]",
        "test_consumers_wait_for_the_command[buffer_copy-opencl]",
        "test_barrier_stops_every_later_command[barrier-opencl]",
    ],
    "last_slice_lost:urEnqueueMemBufferWriteRect": [
        "test_box_moves_and_nothing_else[urEnqueueMemBufferWriteRect-opencl]",
        "test_consumers_wait_for_the_command[rect_write-opencl]",
    ],
    "host_uses_buffer_pitches:urEnqueueMemBufferReadRect": [
        "test_box_moves_and_nothing_else[urEnqueueMemBufferReadRect-opencl]",
        "test_pitch_of_zero_means_packed[urEnqueueMemBufferReadRect-opencl]",
    ],
    "wait_list_dropped:urEnqueueUSMFill": [
        "test_command_waits_for_every_event[usm_fill-opencl]",
        "test_command_waits_for_every_event[usm_fill_shared-opencl]",
    ],
    "result=UNKNOWN:urMemRetain": [f"{RETAIN}[urMemRetain-buffer-opencl]"],
    CRASH: [f"{RETAIN}[urSamplerRetain-sampler-opencl]"],
}
FILES = ["buffer/test_transfers.py", "order", "shapes/test_retain_release.py"]


def printed_under(output, key):
    """The lines that a summary has for a cause."""
    [block] = [each for each in output.split("\n  ! ") if f"cause {key}" in each]
    return [each.strip() for each in block.splitlines()]


def command_in(lines, start):
    [words] = [shlex.split(each) for each in lines if each.startswith(start)]
    return words


def shown(run):
    return summary(run, judge(run, made_up.expectations()), "out")


# Known bugs


@pytest.mark.parametrize("name", ["opencl", "cuda", "native-cpu"])
def test_a_known_cause_makes_at_most_one_and_a_half_groups_and_entries(name):
    [score] = measure.scores(store.load(REFERENCE / f"{name}.json.xz"), expectations.load())

    assert score.known > 10 and score.written == score.groups <= 1.5 * score.known
    assert score.mixed <= score.groups / 5


def test_written_entries_pass_the_gate_and_name_only_what_was_seen():
    run = store.load(REFERENCE / "native-cpu.json.xz")
    empty = dataclasses.replace(expectations.load(), deviations=[], profiles={})
    written = dataclasses.replace(empty, deviations=revised(empty, [run]))

    assert judge(run, written).passed
    accepted = [(each.id, failure) for each in run.cases for failure in gating(each)]
    for entry in written.deviations:
        own = [(name, failure.symptom) for name, failure in accepted if failure.deviation == entry.id]
        assert (set(entry.cases), set(entry.symptoms)) == tuple(map(set, zip(*own, strict=True)))


# Planted bugs


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    names = [f"*::{name}" for names in PLANTED.values() for name in names]
    words = [*run_arguments(folder, names), *faulty_loader(), *(f"conformance/{each}" for each in FILES)]
    run = urcts(*words, folder=folder, URCTS_FAULT=",".join(PLANTED))
    assert [each.expected for each in run.results.cases] == [False] * len(names), run.output
    return run


def cause_of(planted, fault):
    return next(each for each in causes(planted.results.cases) if each.calls == [fault.rpartition(":")[2]])


def test_each_planted_bug_is_one_cause_in_its_own_call(planted):
    found = [
        (each.calls, sorted(case.id.partition("::")[2] for case in each.cases))
        for each in causes(planted.results.cases)
    ]

    assert sorted(found) == sorted(([f.rpartition(":")[2]], sorted(names)) for f, names in PLANTED.items())
    assert len({each.failure.symptom for each in cause_of(planted, OVERRUN).findings}) >= 18


def test_the_terminal_and_expect_have_those_causes(planted):
    known = expectations.load()
    added = [entry for entry in revised(known, [store.load(planted.folder)]) if entry not in known.deviations]

    assert planted.output.count("\n    cause ") == sum(entry.untriaged for entry in added) == len(PLANTED)
    assert "1 byte written past the end" in printed_under(planted.output, cause_of(planted, OVERRUN).key)


def test_a_crash_has_its_stack_on_the_terminal_and_in_its_report(planted):
    cause = cause_of(planted, CRASH)

    assert any(each.startswith("#0 touch_null") for each in printed_under(planted.output, cause.key))
    assert "\n#0 touch_null" in for_cause(planted.results, cause).report


def test_the_printed_repro_command_writes_a_program_for_its_cause(planted, tmp_path):
    words = command_in(printed_under(planted.output, cause_of(planted, OVERRUN).key), "urcts repro")

    assert cli.main([*words[1:], "--out", str(tmp_path)]) == 0
    assert "1 byte written past the end" in (tmp_path / "report.md").read_text().partition("\n")[0]
    assert [run_script(tmp_path, URCTS_FAULT=fault).returncode for fault in (OVERRUN, CRASH)] == [1, 0]


# The rules


def crash(name, function, *frames):
    stack = [Frame("libc.so.6", "abort"), *(Frame("libur_adapter.so", each, "a.cpp", 7) for each in frames)]
    return case(name, "crashed", Failure(f"SIGABRT in {function}", stack=stack if frames else []))


def wrong_bytes(name, function, meaning, count=100):
    detail = f"pattern: {meaning}\n" * bool(meaning) + f"{count} of 999 bytes differ"
    step = {"op": "failure", "index": 0, "check": {"kind": "bytes"}}
    return case(name, "failed", Failure(f"{function} left the wrong bytes ({name})", detail), trace=[step])


COPY, FILL = "urEnqueueUSMMemcpy", "urEnqueueUSMFill"
GROUPS = {
    "labels": [[case(name, "failed", f"{made_up.SYMPTOM} ({name})") for name in "ab"]],
    "frames": [[crash("a", COPY, "x", "y"), crash("b", COPY, "x", "y", "z")], [crash("c", COPY, "w", "y")]],
    "no stack": [[crash("a", COPY, "x"), crash("b", COPY)], [crash("c", FILL)]],
    "shared frames": [[crash(name, f"urQueue{name}", "x") for name in "ABC"]],
    "patterns": [
        [wrong_bytes("a", COPY, "1 byte written past the end", 1), wrong_bytes("b", COPY, "", 1)],
        [wrong_bytes("c", COPY, "rows shifted by the pitch"), wrong_bytes("d", COPY, "")],
    ],
    "calls": [
        [wrong_bytes(name, f"urEnqueue{name}Copy", "the data is in the wrong place")] for name in "ABC"
    ],
    "teardown": [[case("a", "failed", made_up.SYMPTOM, "urQueueFinish returned UNKNOWN in teardown")]],
}


@pytest.mark.parametrize("groups", GROUPS.values(), ids=list(GROUPS))
def test_grouping(groups):
    found = causes([each for group in groups for each in group])

    assert sorted(sorted(each.id for each in cause.cases) for cause in found) == [
        [each.id for each in group] for group in groups
    ]


# What leads to the fault


def two_bugs(**fields):
    second = Failure("the log is 'empty'; $(touch x)", when={"size": "1"})
    return results(case("link", "failed", made_up.SYMPTOM, second, **fields))


@pytest.mark.parametrize(
    ("emulated", "start"), [(False, "urcts debug"), (True, "nox -s emulated -- --debug --case")]
)
def test_debug_command_names_the_failure_of_its_cause(emulated, start):
    run = two_bugs(emulated=emulated)
    output = shown(run)

    for cause in causes(run.cases):
        words = command_in(printed_under(output, cause.key), start)
        wanted = [made_up.case_id(), "--device", "opencl-cpu", "--symptom", cause.example.failure.text]
        assert words == [*start.split(), *wanted]
    assert output.count("--symptom") == 2
    assert "--symptom" not in shown(results(case("link", "failed")))


def test_error_in_a_test_shows_its_place_and_message():
    detail = 'Traceback:\n  File "test_a.py", line 12, in test_a\n    f()\n    ^^^\nKeyError: 5\nA note.\n'
    run = results(case("link", "failed", Failure("the test raised KeyError", detail, where="test_a.py:12")))
    [cause] = causes(run.cases)

    assert printed_under(shown(run), cause.key)[1:3] == [f"cause {cause.key}, at test_a.py:12", "KeyError: 5"]


def test_a_fault_of_the_suite_is_charged_to_no_call_and_follows_from_no_failure():
    one = case("link", "failed", made_up.SYMPTOM, "the case is gone from its file")

    assert sorted(cause.calls for cause in causes([one])) == [[], ["urProgramLink"]]


def report(folder, subject, *arguments):
    cli.main(["repro", subject, "--results", str(folder), "--out", str(folder / "bug"), *map(str, arguments)])
    return (folder / "bug" / "report.md").read_text()


def test_a_cause_is_reproduced_and_not_another_failure_of_its_case(tmp_path):
    store.save(run := two_bugs(), tmp_path / "results.json")

    titles = {
        cause.example.index: report(tmp_path, cause.key).partition("\n")[0] for cause in causes(run.cases)
    }

    assert "returned UNKNOWN" in titles[0] and "the log is" in titles[1]


def test_the_smallest_example_is_taken():
    call = {"op": "call", "fn": "urProgramLink", "args": [], "result": "UNKNOWN"}
    step = {"op": "failure", "index": 0, "check": {"kind": "result", "accepted": ["SUCCESS"]}}
    sizes = {"a": 5, "b": 3, "c": 9, "layered": 1, "d": 1}
    run = results(*(case(name, "failed", trace=[*[call] * size, step]) for name, size in sizes.items()))
    run.cases[-2].layers = ["UR_LAYER_PARAMETER_VALIDATION"]
    run.cases[-1].trace.insert(0, {"op": "host", "ref": "host0", "size": 1 << 24, "alignment": 1})

    assert for_cause(run, causes(run.cases)[0]).case.id == made_up.case_id("b")


def test_report_of_an_entry_has_its_title_statement_and_diagnosis_as_text():
    entry = replace(deviation(), reason="It is lost in </details><script>x</script>.")
    run, known = results(case("link", "failed")), made_up.expectations(entry)
    judge(run, known)

    text = for_cause(run, causes(run.cases)[0], known).report

    assert text.startswith(f"# opencl: {entry.title}\n")
    assert "> A failed link returns PROGRAM" in text
    assert "## Diagnosis\n\nIt is lost in" in text and "<script>" not in text


def test_an_entry_is_reproduced_by_its_id(tmp_path):
    store.save(two_bugs(), tmp_path / "results.json")
    (tmp_path / "own.toml").write_text(
        'format = 1\n[[deviation]]\nid = "empty-log"\nadapters = ["opencl"]\nkind = "adapter"\n'
        'title = "No log"\nuntriaged = true\ncases = ["*"]\nsymptoms = ["the log is *"]\n'
    )

    assert report(tmp_path, "empty-log", "--expectations", tmp_path / "own.toml").startswith(
        "# opencl: No log"
    )
