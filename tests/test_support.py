"""The helpers of conformance/support notice what they are there to notice."""

import itertools
import textwrap

import pytest

from conformance.support.commands import COMMANDS
from conformance.support.handles import function_of, taken_by
from conformance.support.images import Format, cut
from conformance.support.kinds import KINDS, WRAPPERS
from conformance.support.operands import BUFFER_KINDS, POINTER_KINDS
from conformance.support.threads import THREADS, together
from conformance.support.waiting import eventually, settled
from fixtures import UnknownName, current_spec
from tests.running import run_arguments, run_tests, urcts

OPERAND_KINDS = [*POINTER_KINDS, "buffer", *BUFFER_KINDS, "image"]
GUARDED_KINDS = ["host", "device", "shared", "sub_buffer"]
#: These run as cases, on the embedded runtime. Each has a mistake that a helper must report, or none.
CASES = f"""
    from conformance.support.case_objects import objects
    from conformance.support.command_buffers import CommandBuffer
    from conformance.support.devices import other_devices
    from conformance.support.jobs import Job
    from conformance.support.operands import blank, content
    from conformance.support.ordering import BlockedProducer
    from conformance.support.references import Counts, expect_no_forgotten_reference
    from fixtures.memory import Usm

    pytestmark = checks("urContextCreate")

    @pytest.mark.parametrize("kind", {OPERAND_KINDS})
    def test_operand(objects, kind):
        operand = objects.operands.make(kind, content(1024), row=64)
        operand.expect(content(1024), "first")
        operand.write(blank(1024))
        operand.expect(blank(1024), "second")
        operand.expect(content(1024), "stale")

    @pytest.mark.parametrize("kind", {GUARDED_KINDS})
    def test_guard(objects, kind):
        operand = objects.operand(kind, content(64))
        operand.storage.write(bytes(1), operand.margin + 64)
        operand.expect(content(64), "overrun")

    @pytest.mark.parametrize("waits", [True, False], ids=["waiting", "early"])
    @pytest.mark.parametrize("name", ["buffer_copy", "buffer_fill", "usm_copy_to_host", "launch"])
    def test_late(ur, queue, objects, name, waits):
        job = Job(objects, name, late=True)
        blocked = BlockedProducer(objects, [job], patience=20)
        event = job.enqueue(queue, phEventWaitList=[blocked.event] * waits, phEvent=OUT)
        if not waits:
            ur.urQueueFinish(queue)
        blocked.expect_pending(event, "early")
        blocked.unblock()
        ur.urQueueFinish(blocked.queue)
        ur.urQueueFinish(queue)
        job.expect_done("stale")

    def test_unsubmitted(objects):
        job, commands = Job(objects, "buffer_copy"), CommandBuffer(objects)
        job.append(commands)
        commands.finalize()
        job.expect_done("before")
        commands.run(objects.queue)
        job.expect_done("after")

    def test_counts(ur, objects):
        buffer = objects.buffer()
        counts = Counts(ur, None, [buffer])
        for _ in range(3):
            ur.urMemRetain(buffer)
        counts.expect_near_start(3)
        counts.expect_near_start(2)

    def test_forgotten(ur, context):
        expect_no_forgotten_reference(ur, context)
        ur.urContextRetain(context)
        ur.disown(context)

    def test_alone(ur, platform, context):
        other_devices(ur, platform)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_tests(tmp_path_factory.mktemp("support"), textwrap.dedent(CASES))


def symptoms(run, fragment):
    case = run.case(fragment)
    assert case.status == ("failed" if case.failures else "passed"), case.message
    return [failure.symptom for failure in case.failures]


@pytest.mark.parametrize("kind", OPERAND_KINDS)
def test_an_operand_holds_what_it_was_given_and_nothing_else(run, kind):
    assert symptoms(run, f"test_operand[{kind}-") == ["stale"]


@pytest.mark.parametrize("kind", GUARDED_KINDS)
def test_a_byte_past_an_operand_is_seen(run, kind):
    assert symptoms(run, f"test_guard[{kind}-") == ["overrun"]


@pytest.mark.parametrize("name", ["buffer_copy", "buffer_fill", "usm_copy_to_host", "launch"])
def test_a_late_job_is_right_only_behind_its_producer(run, name):
    assert symptoms(run, f"test_late[{name}-waiting-") == []
    assert symptoms(run, f"test_late[{name}-early-") == ["early", "stale"]


def test_an_appended_job_is_done_only_once_it_is_submitted(run):
    assert symptoms(run, "test_unsubmitted") == ["before"]


def test_references_that_stay_are_seen(run):
    assert symptoms(run, "test_counts") == ["the mem's reference count grows"]
    assert symptoms(run, "test_forgotten") == ["released objects leave references to their context"]


def test_a_case_that_needs_a_second_device_is_skipped_with_one(run):
    case = run.case("test_alone")

    assert (case.status, case.message) == ("skipped", "needs a second device")


def test_one_row_gives_a_command_its_tests_of_bytes_order_recording_and_leaks(tmp_path):
    """The example of docs/writing-tests.md. No test names this row."""
    ran = urcts(*run_arguments(tmp_path, ["*[usm_fill_shared-*"]), folder=tmp_path)

    files = {case.id.partition("::")[0] for case in ran.results.cases if case.status == "passed"}
    assert files >= {
        "conformance/commands/test_bytes.py",
        "conformance/order/test_wait_list.py",
        "conformance/order/test_neighbours.py",
        "conformance/command_buffer/test_submit.py",
        "conformance/command_buffer/test_sync_points.py",
        "conformance/lifetime/test_command_leaks.py",
    }
    assert COMMANDS["usm_fill_shared"].append in ran.case("test_appended_command_agrees").called


def test_eventually_gives_the_value_as_soon_as_it_is_true():
    answers = iter([0, 0, "there", "later"])

    assert eventually(lambda: next(answers), 60) == "there"


def test_no_wait_outlasts_its_deadline():
    counter = itertools.count()

    assert eventually(list, 0.01) == []
    assert settled(lambda: next(counter), 0.01) == next(counter) - 1


def test_settled_passes_over_a_reading_that_does_not_last():
    readings = iter([3, 3, 2, 1, 1, 1, 0])

    assert settled(lambda: next(readings), 60) == 1


def test_every_kind_names_entry_points_of_the_header():
    named = [kind.function(verb) for kind in KINDS.values() for verb in ("Retain", "Release")]
    named += [wrap.function for wrap in WRAPPERS.values()]
    named += [KINDS[name].function("GetNativeHandle") for name in WRAPPERS]

    assert set(named) <= current_spec().functions.keys()
    assert function_of("ur_exp_command_buffer_handle_t", "Release") == "urCommandBufferReleaseExp"


def test_taken_by_drops_another_functions_parameter_and_refuses_a_misspelt_one():
    assert taken_by("urProgramCompile", hProgram=1, phDevices=2) == {"hProgram": 1}
    with pytest.raises(UnknownName):
        taken_by("urProgramCompile", hProgramme=1)


def test_image_formats_and_coordinates():
    assert Format("RG", "HALF_FLOAT").pixel == 4
    assert [cut(kind, (5, 6, 7), 1) for kind in ("IMAGE1D", "IMAGE1D_ARRAY", "IMAGE3D")] == [
        (5, 1, 1),
        (5, 6, 1),
        (5, 6, 7),
    ]


def test_together_gives_each_result_in_its_place_and_passes_on_an_error():
    assert together(lambda number: 2 * number) == [2 * number for number in range(THREADS)]
    with pytest.raises(ZeroDivisionError):
        together(lambda number: 1 / number)
