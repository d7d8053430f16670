"""Every append waits for each sync point of its list, and its own sync point stands for it.

Nothing inside a command buffer can be held on every device, so a slow kernel delays the producers.
"""

from functools import partial

import pytest

from conformance.support.command_buffers import CommandBuffer
from conformance.support.commands import each_append
from conformance.support.jobs import Job
from conformance.support.operands import blank, content
from conformance.support.shapes import SIZE
from fixtures import check, checks, variation

#: The length of a list, and the place in it of the producer's sync point.
LISTS = [(1, 0), (2, 0), (2, 1), (3, 1), (17, 16)]
OVERTAKEN = "the command did not wait for the one before it, or the next did not wait for it"


class Chains:
    """Commands of one kind, each between a late producer and a consumer that copies what it did."""

    def __init__(self, objects, append, **descriptor):
        self.objects, self.append = objects, append
        self.recording = CommandBuffer(objects, **descriptor)
        # The neighbours come from another entry point, so that one fault cannot undo both.
        self.by_kernel = append.name != "launch"
        self.inputs = {data: objects.operand("buffer", data(SIZE)) for data in (content, blank)}
        self.delay = self.recording.delay()
        self.points, self.chains = [self.delay], {}

    def add(self, label, others=(), place=0):
        job, witness = Job(self.objects, self.append, late=True), self.objects.operand("buffer", blank(SIZE))
        written, data = (job.source, content) if job.open_source else (job.target, blank)
        produce = (
            self.recording.slow_copy if self.by_kernel else partial(self.recording.copy, by_kernel=False)
        )
        produced = produce(written, self.inputs[data], [self.delay])
        waits = [*others[:place], produced, *others[place:]]
        done = job.append(self.recording, waits)
        consumed = self.recording.copy(witness, job.target or job.source, [done], self.by_kernel)
        self.points += [produced, done, consumed]
        self.chains[label] = job, witness

    def run_and_check(self):
        self.recording.finalize()
        self.recording.run()
        for label, (job, witness) in self.chains.items():
            with variation(label):
                job.expect_done("the command did not wait for the one before it")
                witness.expect(job.expected, OVERTAKEN)


@pytest.mark.parametrize("append", each_append(says=["pSyncPointWaitList: [in]", "pSyncPoint: [out]"]))
def test_sync_points_order_the_command(objects, append):
    chains = Chains(objects, append)
    filler = Job(objects, "buffer_fill")
    quick = [filler.append(chains.recording, offset=4 * n, size=4) for n in range(16)]
    for length, place in LISTS:
        chains.add(f"sync point {place} of {length}", quick[: length - 1], place)

    points = chains.points + quick
    check(len(set(points)) == len(points), "two commands share a sync point", points)
    chains.run_and_check()


@checks("urCommandBufferCreateExp", prose="EXP-COMMAND-BUFFER, Creation: isInOrder orders the commands")
@pytest.mark.parametrize("append", each_append(says="ignored if command-buffer is in-order"))
def test_an_in_order_buffer_needs_no_sync_points(objects, append):
    chains = Chains(objects, append, isInOrder=True)
    chains.add("in order")
    chains.run_and_check()


def is_typical(command):
    """For rules that adapters keep in one place for all appends."""
    return command.name in ("launch", "buffer_copy")


@pytest.mark.parametrize("append", each_append(is_typical, says="pSyncPointWaitList: [in]"))
def test_a_sync_point_may_be_listed_twice(objects, append):
    chains = Chains(objects, append)
    chains.add("before the producer's", [chains.delay] * 2, 2)
    chains.add("around the producer's", [chains.delay] * 2, 1)
    chains.run_and_check()


@pytest.mark.parametrize("append", each_append(is_typical, says="ignored if command-buffer is in-order"))
def test_an_in_order_buffer_ignores_the_sync_points_that_it_is_given(objects, append):
    """It need give none out, so an application that serves both kinds of buffer passes any number."""
    recording, jobs = CommandBuffer(objects, isInOrder=True), []
    for label in ("the first command", "a later command"):
        with variation(label):
            job = Job(objects, append)
            job.append(recording, pSyncPointWaitList=[7, 1000])
            jobs.append(job)
        Job(objects, "buffer_fill").append(recording)
    recording.finalize()
    recording.run(objects.queue)
    for job in jobs:
        job.expect_done("a submission did not run the command")
