"""Generated programs are valid and free of races, the model is right, and fuzzing finds what is planted."""

import itertools
import shlex
import subprocess
import sys
from functools import cache

import pytest
from msgspec.structs import replace

from conformance.generated import blame, commands, corpus, model, saved, strategies
from conformance.generated.fitting import fitted
from conformance.generated.program import LINKS, RELEASES, Allocation, Position, Program, Queue, Step, mistake
from conformance.generated.schedule import HOLD, LET_GO, flattened, schedule
from conformance.generated.shrink import shrink
from fixtures.memory import USM_KINDS
from tests.running import faulty_loader, run_with_fault, urcts
from urcts.paths import EXPECTATIONS, SUITE

FEATURES = [query for _, query in USM_KINDS.values()]
COPY, RECT = "urEnqueueMemBufferCopy", "urEnqueueMemBufferCopyRect"
SEEDED = "conformance/generated/test_programs.py::test_program_agrees_with_the_model[0-direct-opencl]"


@cache
def programs():
    drawn = [*corpus.load(), *strategies.sample(7, 60)]
    return [replace(program, recorded=recorded) for program in drawn for recorded in (False, True)]


def happens_before(program, calls):
    """For each call, those that are complete when it starts. From the spec's rules, not from `Call.after`."""
    before, enqueued, barriers, seen = {}, {}, {}, set()
    for call in calls:
        direct = set(call.waits)
        if call.queue is not None:
            earlier = enqueued.setdefault(call.queue, [])
            for_all = call.function.startswith(("urEnqueueEventsWait", "urQueueFinish")) and not call.waits
            in_order = not program.queues[call.queue].out_of_order
            direct |= set(earlier if for_all or in_order else barriers.get(call.queue, []))
            earlier.append(call)
            if "Barrier" in call.function:
                barriers.setdefault(call.queue, []).append(call)
        before[call] = seen.union(direct, *(before[each] for each in direct))
        reads_back = call.step and (
            call.step.op == "map" or "Read" in call.function or "Memcpy" in call.function
        )
        if call.function in ("urEventWait", "urQueueFinish") or (call.blocking and reads_back):
            seen |= before[call] | {call}
    return before, seen


def conflict(program, one, other):
    uses = [
        {(program.root(p.memory), p is step.target and model.writes(step)) for p in step.places}
        for step in (one, other)
        if step.op != "advise"
    ]
    return len(uses) == 2 and any(a == b and (x or y) for (a, x), (b, y) in itertools.product(*uses))


def races(program, calls):
    before, _ = happens_before(program, calls)
    steps = {call: [each.step for each in (*call.appends, call) if each.step] for call in calls}
    for first, second in itertools.combinations([call for call in calls if steps[call]], 2):
        pairs = itertools.product(steps[first], steps[second])
        if first not in before[second] and any(conflict(program, *pair) for pair in pairs):
            yield first, second
    for call in [] if program.in_order else calls:
        points = {}
        for append in call.appends:
            points[append] = set(append.waits).union(*(points[each] for each in append.waits))
        for first, second in itertools.combinations(call.appends, 2):
            if first not in points[second] and conflict(program, first.step, second.step):
                yield first, second


def test_programs_are_valid_and_free_of_races():
    for program in programs():
        calls = schedule(program)

        assert mistake(program) is None
        assert not list(races(program, calls)), program
        assert {call for call in calls if call.step or call.appends} <= happens_before(program, calls)[1]


@pytest.mark.parametrize("recorded", [False, True])
def test_a_lost_dependency_is_a_race(recorded):
    steps = tuple(Step("fill", target=Position(0), region=(8, 1, 1), seed=seed) for seed in (1, 2))
    program = Program((Allocation("buffer", 64),), (Queue(out_of_order=True),), steps, recorded=recorded)
    calls = schedule(program)
    [consumer] = [call for call in flattened(calls) if call.waits]

    consumer.waits = []

    assert len(list(races(program, calls))) == 1


def test_nothing_is_used_before_it_exists_or_after_its_release():
    for program in programs():
        events, gone = set(), set()
        for call in schedule(program):
            used = [("events", each) for each in call.waits] + [("queues", call.queue)]
            used += [("command_buffers", call.appends)]
            for step in [each.step for each in (*call.appends, call) if each.step]:
                used += [(kind, place.memory) for place in step.places for kind in ("buffers", "usm")]
                used += [("kernel", None)] * (step.op == "kernel")
            used += [("events", call.subject)] * (call.function == LET_GO)
            used += [(call.releases, call.subject)] * bool(call.releases)

            assert set(call.waits) <= events and not gone.intersection(used), program
            events |= {call} if call.event or call.function == HOLD else set()
            gone |= {(call.releases, call.subject)} if call.releases else set()


def by_hand(program):
    """The same steps, a byte at a time."""
    held = {root: list(data) for root, data in model.Model(program).bytes.items()}

    def at(place, x, y, z):
        offset = (place.z + z) * place.slice + (place.y + y) * place.row + place.x + x
        return held[program.root(place.memory)], program.allocations[place.memory].origin + offset

    for step in filter(model.writes, program.steps):
        data = model.mapped_data(step) if step.op == "map" else commands.unit(step)
        for x, y, z in itertools.product(*map(range, step.region)):
            target, index = at(step.target, x, y, z)
            if step.source:
                source, other = at(step.source, x, y, z)
                blended = (3 * int(target[index]) + int(source[other]) + step.seed) % 256
                target[index] = blended if step.op == "kernel" else source[other]
            elif step.op != "map" or x < len(data):
                target[index] = data[x % len(data)]
    return {root: bytes(data) for root, data in held.items()}


def test_the_model_agrees_with_a_loop_over_bytes():
    small = [each for each in programs()[::2] if max(a.size for a in each.allocations) <= 5000][:15]

    assert {step.op for each in small for step in each.steps} >= {"copy_rect", "fill_rect", "kernel", "map"}
    for program in small:
        after = model.after(program, program.steps)
        assert {root: data.tobytes() for root, data in after.bytes.items()} == by_hand(program)


def test_the_gate_s_programs_reach_every_kind_of_call():
    chosen = programs()[: 2 * corpus.COUNT]
    calls = [call for program in chosen for call in flattened(schedule(program))]
    everywhere = {call.function for program in programs() for call in flattened(schedule(program))}

    assert len(corpus.load()) == corpus.COUNT
    assert {call.function for call in calls} == everywhere >= set(RELEASES.values())
    assert {step.link for program in chosen for step in program.steps} == set(LINKS)
    assert {call.step.pattern_size for call in calls if call.step} >= {1 << power for power in range(9)}
    assert any(len(call.waits) + sum(call.padding) > 32 for call in calls)


def test_the_gate_does_not_import_hypothesis():
    code = "import sys, conformance.generated.test_programs; sys.exit('hypothesis' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], cwd=SUITE).returncode == 0


def test_known_deviations_are_left_out_and_the_rest_is_kept():
    avoided = [saved.load(file).avoid for file in saved.shipped()] + [[COPY, "wait list"]]
    kept = []
    for program in programs()[: 2 * corpus.COUNT]:
        fit = fitted(program, FEATURES, avoided)
        calls = schedule(fit)
        kept += flattened(calls)

        assert not list(races(fit, calls))
    assert not any(set(form) <= set(call.form) for form in avoided for call in kept)
    assert COPY in {call.function for call in kept}


def test_shrinking_keeps_only_what_the_failure_needs():
    def fails(program):
        return any({COPY, "wait list"} <= set(call.form) for call in schedule(program))

    for program in [each for each in corpus.load() if fails(each)][:4]:
        small = shrink(program, fails, 60)

        assert fails(small) and mistake(small) is None and len(small.steps) <= 2 and not small.releases


def test_wrong_bytes_are_put_down_to_the_command_that_overtook():
    fill = Step("fill", target=Position(0), region=(8, 1, 1))
    copy = Step("copy", target=Position(1), source=Position(0), region=(8, 1, 1))
    program = Program((Allocation("buffer", 64),) * 2, (Queue(),), (fill, copy))

    seen = model.after(program, [copy, fill]).bytes
    call, complaint = blame.for_bytes(program, schedule(program), model.after(program, [fill, copy]), seen)

    assert (call.function, complaint) == (COPY, "ran before a command that it depends on")


def test_one_bug_hides_no_other_in_the_gate(tmp_path):
    run = run_with_fault(
        tmp_path, f"result=UNKNOWN:{COPY},result=UNKNOWN:{RECT}", [SEEDED], "--timeout", "240"
    )

    case = run.case(SEEDED)
    assert (
        case.entry_points == sorted(failure.symptom.split()[0] for failure in case.failures) == [COPY, RECT]
    )


def fuzz(folder, fault, minutes, *more):
    words = ["--minutes", minutes, "--seed", 1, "-n", 1, "--backend", "opencl", "--out", folder]
    return urcts("explore", *words, *faulty_loader(), *more, folder=folder, URCTS_FAULT=fault)


def test_a_planted_fault_is_found_shrunk_saved_and_replayed(tmp_path):
    fault = f"wait_list_dropped:{RECT}"

    run = fuzz(tmp_path, fault, 0.05)

    [file] = (tmp_path / "findings").glob("*.json")
    finding, case = saved.load(file), run.case("test_saved")
    assert (run.exit_code, case.status, case.entry_points) == (1, "failed", [RECT])
    assert finding.symptom.startswith(f"{RECT} completed before its dependency")
    assert finding.avoid[0] == RECT and len(finding.program.steps) <= 2
    assert RECT in (file.with_suffix("") / "repro.c").read_text()

    [command] = [shlex.split(line)[1:] for line in run.output.splitlines() if "--replay" in line]
    again = urcts(*command, *faulty_loader(), "--out", tmp_path, URCTS_FAULT=fault)
    assert again.exit_code == 1 and f"failed {finding.symptom}" in again.output
    assert urcts("explore", "--replay", file, "--backend", "opencl", "--out", tmp_path).exit_code == 0


def test_a_crash_is_survived_and_shrunk(tmp_path):
    run = fuzz(tmp_path, f"segv:{RECT}", 0.001)

    [file] = (tmp_path / "findings").glob("*.json")
    assert (run.exit_code, run.statuses()) == (1, ["crashed", "passed"])
    assert run.case("test_saved").message == f"SIGSEGV in {RECT}"
    assert [step.op for step in saved.load(file).program.steps] == ["copy_rect"]


def test_a_known_symptom_is_no_finding(tmp_path):
    known = tmp_path / "known.toml"
    known.write_text(
        f"{EXPECTATIONS.read_text()}\n[[deviation]]\nid = 'staged'\nadapters = ['opencl']\nkind = 'adapter'\n"
        f"title = 't'\nspec = 's'\nreason = 'r'\ncases = 'other::*'\nsymptoms = '{RECT} returned UNKNOWN*'\n"
    )

    run = fuzz(tmp_path, f"result=UNKNOWN:{RECT}", 0.001, "--expectations", known)

    assert (run.exit_code, run.statuses(), run.output.count("known as staged")) == (0, ["passed"], 1)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [("[16, 1, 1]", "[9999, 1, 1]", "reaches outside its allocation"), ("]", "", "malformed")],
)
def test_a_damaged_program_never_reaches_a_device(tmp_path, old, new, why):
    file = tmp_path / "damaged.json"
    file.write_text((saved.FOLDER / "free_of_a_pending_source.json").read_text().replace(old, new))

    run = urcts("explore", "--replay", file)

    assert run.exit_code == 2 and why in run.output
