"""Virtual ranges, physical memory, and the mappings between them."""

import itertools

import numpy as np
import pytest

from conformance.support.virtual_memory import GRANULARITY, AddressSpace, granularity
from fixtures import check, checks, needs, raises, unclear, validation, variation


@pytest.fixture
def space(memory):
    needs("VIRTUAL_MEMORY_SUPPORT")
    return AddressSpace(memory)


@checks(GRANULARITY, enumerator="MINIMUM")
@checks(GRANULARITY, enumerator="RECOMMENDED")
def test_recommended_granularity_is_a_multiple_of_the_minimum(ur, context, device, space):
    for size in (1, space.page, 64 << 20):
        minimum, recommended = (
            granularity(ur, context, device, name, size) for name in ("MINIMUM", "RECOMMENDED")
        )
        check(minimum and recommended and recommended % minimum == 0, "the granularities do not fit", size)


@checks(GRANULARITY, says="suitable for all devices in context")
def test_granularity_of_the_context_suits_its_device(ur, context, space):
    common = granularity(ur, context, None)
    check(common and common % space.page == 0, "the context's granularity does not suit its device", common)


@checks("urVirtualMemReserve", "urVirtualMemFree")
def test_reservations_are_aligned_and_apart(ur, context, space):
    """A start address is a wish: the header does not promise it, and one that is taken cannot be granted."""
    ranges = {space.reserve(pages): pages for pages in (1, 3, 1, 2)}
    check.equal(len(ranges), 4, "two reservations have one address")
    freed, pages = ranges.popitem()
    ur.urVirtualMemFree(context, freed, pages * space.page)
    again = space.reserve(pages, freed)
    check.should(again == freed, "a free start address was not granted")

    ordered = sorted([*ranges.items(), (again, pages)])
    check(not any(start % space.page for start, _ in ordered), "a reservation is misaligned")
    apart = all(low + size * space.page <= high for (low, size), (high, _) in itertools.pairwise(ordered))
    check(apart, "two reservations overlap")


@checks("urVirtualMemMap", "urPhysicalMemCreate")
def test_adjacent_mappings_are_one_range_for_copies_fills_and_kernels(ur, queue, kernels, space):
    start = space.reserve(2)
    space.map(start, 1, space.physical(1))
    space.map(start + space.page, 1, space.physical(1, {"flags": 0}))
    model = np.array(space.data(2))
    space.write(start, model)

    seam = space.page
    ur.urEnqueueUSMFill(queue, start + seam - 40, 4, b"fill", 100)
    model[seam - 40 : seam + 60] = np.frombuffer(b"fill" * 25, np.uint8)
    ur.launch(queue, kernels("basic.scale_add"), 128, [start + seam - 256, np.uint32(3), np.uint32(7)])
    words = model[seam - 256 : seam + 256].view(np.uint32)
    words[:] = words * np.uint32(3) + np.uint32(7)
    ur.urQueueFinish(queue)
    space.expect(start, model, "the mapped range holds the wrong bytes")


@checks("urVirtualMemMap", says="physical memory to map pStart to")
def test_two_mappings_of_one_physical_memory_alias(space):
    shared = space.physical(1)
    one, two, apart = (space.mapped(1, physical) for physical in (shared, shared, space.physical(1)))
    space.write(apart, space.data(1, 3))
    for seed, (writer, reader) in enumerate([(one, two), (two, one)]):
        space.write(writer, space.data(1, seed))
        space.expect(reader, space.data(1, seed), "a mapping missed a write through its alias")
    space.expect(apart, space.data(1, 3), "two physical memories share bytes")


@checks("urVirtualMemMap", says="offset in bytes into the physical memory")
@unclear(
    "The spec does not provide for a backend that maps only whole allocations.",
    "urVirtualMemMap returned UNSUPPORTED_FEATURE, *",
)
def test_offset_picks_the_page(space):
    physical = space.physical(3)
    space.write(space.mapped(3, physical), space.data(3))
    for first in range(3):
        with variation(f"page {first}"):
            page = space.data(3)[first * space.page :][: space.page]
            space.expect(space.mapped(1, physical, first=first), page, "the mapping shows another page")


@checks("urVirtualMemUnmap", says="ready to be remapped")
def test_bytes_stay_with_the_physical_memory_when_a_range_is_remapped(space):
    physicals = [space.physical(1) for _ in range(3)]
    start = space.reserve(2)
    neighbour = space.map(start + space.page, 1, physicals.pop())
    space.write(neighbour, space.data(1, 3))
    for seed, physical in enumerate(physicals):
        space.write(space.map(start, 1, physical), space.data(1, seed))
        space.unmap(start)

    for seed, physical in enumerate(physicals):
        space.expect(space.map(start, 1, physical), space.data(1, seed), "remapped memory lost its bytes")
        space.unmap(start)
    space.expect(neighbour, space.data(1, 3), "unmapping a range changed its neighbour")


@checks("urVirtualMemSetAccess")
@checks("urVirtualMemMap", says="access flags for the physical memory mapping")
@checks("urVirtualMemGetInfo", enumerator="ACCESS_MODE")
@pytest.mark.parametrize("access", ["READ_WRITE", "READ_ONLY", "NONE"])
@unclear(
    "Upstream also accepts 0 for no access, and its text has not followed.",
    "a range that was * NONE reports other access",
)
def test_access_is_set_for_one_range_and_keeps_its_bytes(space, access):
    """A forbidden access would fault the device, so none is tried."""
    start = space.reserve(2)
    space.map(start, 1, space.physical(1), access=access)
    neighbour = space.map(start + space.page, 1, space.physical(1))
    check.equal(space.access(start), {access}, f"a range that was mapped {access} reports other access")

    space.set_access(start, "READ_WRITE")
    space.write(start, space.data(1))
    space.set_access(start, access)
    check.equal(space.access(start), {access}, f"a range that was set to {access} reports other access")
    check.equal(space.access(neighbour), {"READ_WRITE"}, "the neighbour's access changed")
    if access == "NONE":
        space.set_access(start, "READ_ONLY")
    space.expect(start, space.data(1), "changing the access changed the bytes")


@checks("urVirtualMemSetAccess", says="Set the access mode of a mapped virtual memory range")
@checks("urVirtualMemMap", enumerator="UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY")
def test_kernel_reads_a_read_only_alias(ur, queue, memory, kernels, space):
    physical, target = space.physical(1), memory.usm("device", 1024)
    space.write(space.mapped(1, physical), space.data(1))
    mapped_so = space.mapped(1, physical, access="READ_ONLY")
    set_so = space.mapped(1, physical, access="NONE")
    space.set_access(set_so, "READ_ONLY")

    ur.launch(queue, kernels("basic.copy"), 128, [target, mapped_so])
    ur.launch(queue, kernels("basic.copy"), 128, [target + 512, set_so + 512])
    ur.urQueueFinish(queue)

    target.expect(space.data(1)[:1024])


@checks(GRANULARITY, says="allocation size in bytes for which the alignment is being queried")
@checks("urPhysicalMemCreate", says="must be a multiple of")
@pytest.mark.parametrize("name", ["MINIMUM", "RECOMMENDED"])
def test_granularity_of_a_large_size_is_good_for_a_mapping(ur, context, device, space, name):
    wanted = (5 << 20) + 1
    unit = granularity(ur, context, device, name, wanted)
    assert 0 < unit <= 1 << 26 and unit % space.page == 0, "the granularity of a large size is absurd"
    pages = -(-wanted // unit) * unit // space.page

    start = space.mapped(pages, space.physical(pages))

    space.write(start, space.data(pages))
    space.expect(start, space.data(pages), "a large mapping lost its bytes")


@checks("urPhysicalMemCreate", says="pointer to physical memory creation properties")
@checks("urPhysicalMemGetInfo", enumerator="PROPERTIES")
@pytest.mark.parametrize("flags", [(), ("ENABLE_IPC",)], ids=["plain", "ENABLE_IPC"])
def test_physical_memory_has_the_flags_that_it_was_given(ur, space, flags):
    if flags:
        needs("IPC_PHYSICAL_MEMORY_SUPPORT_EXP")
    physical = space.physical(1, {"flags": "|".join(flags) or 0})
    check.equal(ur.info(physical, "PROPERTIES")["flags"], set(flags), "the PROPERTIES have other flags")


@checks("urPhysicalMemRetain", "urPhysicalMemRelease")
def test_bytes_last_as_long_as_a_reference_to_the_physical_memory(ur, space):
    physical = space.physical(1)
    start = space.mapped(1, physical)
    space.write(start, space.data(1))
    space.unmap(start)

    ur.urPhysicalMemRetain(physical)
    ur.urPhysicalMemRelease(physical)
    space.write(space.mapped(1, space.physical(1)), space.data(1, seed=2))  # would take what was freed

    space.expect(space.map(start, 1, physical), space.data(1), "retained physical memory lost its bytes")


@checks("urPhysicalMemCreate", returns="INVALID_SIZE", says="not a multiple")
@validation
def test_physical_size_must_be_whole_pages(ur, context, device, space):
    space.physical(1)
    for label, size in {"one byte short": space.page - 1, "one byte over": space.page + 1}.items():
        with variation(label), raises("INVALID_SIZE"):
            ur.urPhysicalMemCreate(context, device, size)
