"""Launches the kernels of ranges.kernel, and compares what each work-item saw with what was asked for."""

import math

import numpy as np

from fixtures import check, unsupported
from fixtures.repeatable import in_place

#: What a work-item reports for each of three dimensions, in the kernel's order.
FACTS = ("global id", "global size", "global offset", "local id", "local size", "group id", "group count")
#: The work-group size that `report_sized` requires.
REQUIRED = (4, 3, 2)


def in_three_dimensions(numbers, filler):
    given = [] if numbers is None else list(numbers)
    return np.array(given + [filler] * (3 - len(given)), np.int64)


def fits(ur, device, kernel, local):
    """Whether the device and the kernel allow this work-group size."""
    largest = ur.query("urKernelGetGroupInfo", "WORK_GROUP_SIZE", kernel, device)
    limits = ur.info(device, "MAX_WORK_ITEM_SIZES")
    return math.prod(local) <= largest and all(1 <= n <= most for n, most in zip(local, limits, strict=False))


def size_metadata(name, sizes):
    """A work-group size as DPC++ passes it: a length in bits, then 32-bit numbers."""
    data = np.uint64(32 * len(sizes)).tobytes() + np.array(sizes, np.uint32).tobytes()
    return {"pName": name, "type": "BYTE_ARRAY", "size": len(data), "value": {"pData": data}}


def linear_size_metadata(entry, size):
    """The most work-items in a group of this kernel."""
    name = f"{entry}@max_linear_work_group_size"
    return {"pName": name, "type": "UINT64", "size": 8, "value": {"data64": size}}


def sized_kernel(ur, context, device, kernels):
    """`report_sized`. Its requirement is in the IL, or else in metadata beside the binary."""
    if kernels.code("ranges").is_il:
        program = kernels.program("ranges")
    else:
        unrelated = size_metadata("no_such_kernel@reqd_work_group_size", (1, 1, 1))
        metadata = [unrelated, size_metadata("report_sized@reqd_work_group_size", REQUIRED)]
        program = kernels.unbuilt("ranges", pProperties={"pMetadatas": metadata})
        ur.urProgramBuild(context, program)
    if ur.info(device, "MAX_WORK_GROUP_SIZE") < math.prod(REQUIRED):
        unsupported("MAX_WORK_GROUP_SIZE", f"the kernel needs work-groups of {REQUIRED}")
    return ur.urKernelCreate(program, "report_sized")


class Visits:
    """How often each work-item of a range ran. `arguments` are for the kernel `visit`."""

    def __init__(self, memory, size):
        self.size, self.count = size, math.prod(size)
        self._visits = memory.buffer(np.zeros(self.count + 1, np.uint32))
        self.arguments = [self._visits, np.uint64(self.count)]

    def expect_each_once(self):
        once = np.append(np.ones(self.count, np.uint32), np.uint32(0))
        return self._visits.expect(once, "work-items did not run exactly once each")


class Report(Visits):
    """What each work-item of a range saw. `arguments` are for `report` and `report_sized`."""

    def __init__(self, memory, size):
        super().__init__(memory, size)
        self._records = memory.buffer(8 * 3 * len(FACTS) * self.count)
        self.arguments.append(self._records)

    def expect(self, local=None, offset=None):
        """Check the finished launch, and return its work-group size. With no `local`, any is accepted."""
        if not self.expect_each_once():
            return None
        seen = self._records.read(np.int64).reshape(self.count, len(FACTS), 3)
        size, start = in_three_dimensions(self.size, 1), in_three_dimensions(offset, 0)
        used = seen[0, FACTS.index("local size")]
        group = np.maximum(used, 1) if local is None else in_three_dimensions(local, 1)
        place = np.stack(np.unravel_index(np.arange(self.count), size, order="F"), axis=1)
        # A runtime that chooses the size may leave the last group of a dimension short.
        own_size = np.minimum(group, size - place // group * group)
        expected = (place + start, size, start, place % group, own_size, place // group, -(-size // group))
        for index, (fact, numbers) in enumerate(zip(FACTS, expected, strict=True)):
            wanted = np.broadcast_to(numbers, place.shape)
            for item in np.flatnonzero((seen[:, index] != wanted).any(axis=1))[:1]:
                got, symptom = seen[item, index], f"a work-item saw a wrong {fact}"
                check.equal(got.tolist(), wanted[item].tolist(), symptom, in_place(got, wanted[item]))
        return tuple(used[: len(self.size)].tolist())


def check_range(ur, queue, memory, kernel, size, local=None, offset=None, **keywords):
    """Launch `report` or `report_sized`, check all that it saw, and return the work-group size."""
    report = Report(memory, size)
    ur.launch(queue, kernel, size, report.arguments, local, offset, **keywords)
    ur.urQueueFinish(queue)
    return report.expect(local, offset)
