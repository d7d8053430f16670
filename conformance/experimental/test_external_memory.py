"""Memory that is exported as a file descriptor is the same memory when it is imported."""

import os

import numpy as np
import pytest

from conformance.experimental.bindless import Images, Pixels, Shape
from conformance.support.growth import expect_no_growth
from conformance.support.images import WORDS
from conformance.support.usm import expect_at, store
from fixtures import check, checks, needs, pattern, raises, slow, struct, unsupported, validation

IMPORT, MAP = "urBindlessImagesImportExternalMemoryExp", "urBindlessImagesMapExternalLinearMemoryExp"
CAN_IMPORT = "urBindlessImagesSupportsImportingHandleTypeExp"
ALLOCATE, EXPORT = "urMemoryExportAllocExportableMemoryExp", "urMemoryExportExportMemoryHandleExp"
SIZE = 4 << 20


def exportable(memory, size, alignment=0, kind="OPAQUE_FD"):
    needs("MEMORY_EXPORT_EXPORTABLE_DEVICE_MEM_EXP")
    ur, where = memory.ur, (memory.context, memory.device)
    address = ur.call(ALLOCATE, *where, alignment, size, kind)
    ur.defer(ur.urMemoryExportFreeExportableMemoryExp, *where, address)
    return address


def exported(memory, address, kind="OPAQUE_FD"):
    """A descriptor of our own, since the spec does not say who closes the one that is returned."""
    descriptor = memory.ur.poisoned("int")
    memory.ur.call(EXPORT, memory.context, memory.device, kind, address, descriptor)
    assert descriptor.written, "no descriptor was returned"
    try:
        return os.dup(descriptor.value)
    except OSError:
        raise AssertionError("the exported descriptor is not open") from None


def needs_import(memory, kind="OPAQUE_FD"):
    needs("EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP")
    if not memory.ur.call(CAN_IMPORT, memory.device, kind):
        unsupported(kind, "the device does not import such file descriptors")


def imported(memory, descriptor, kind="OPAQUE_FD"):
    ur, where = memory.ur, (memory.context, memory.device)
    description = {"pNext": struct("ur_exp_file_descriptor_t", fd=descriptor)}
    external = ur.call(IMPORT, *where, SIZE, kind, description)
    ur.defer(ur.urBindlessImagesReleaseExternalMemoryExp, *where, external)
    return external


def mapping(memory, external, offset=0, size=SIZE):
    ur, where = memory.ur, (memory.context, memory.device)
    address = ur.call(MAP, *where, offset, size, external)
    ur.defer(ur.urBindlessImagesFreeMappedLinearMemoryExp, *where, address)
    return address


@checks(ALLOCATE, says=["alignment: [in]", "size: [in]", "ppMem: [out]"])
@checks("urMemoryExportFreeExportableMemoryExp")
def test_exportable_memory_is_aligned_and_holds_its_bytes(memory):
    made = []
    for alignment, size in [(0, 1), (8, 1001), (64, SIZE + 1)]:
        address = exportable(memory, size, alignment)
        check(address % max(1, alignment) == 0, f"the address is not aligned to {alignment}")
        made.append((address, pattern(size, alignment)))
        store(memory, *made[-1])
    for address, data in made:
        expect_at(memory, address, data, "exportable memory lost its bytes")


@validation
@checks(ALLOCATE, returns="INVALID_VALUE", says="largest supported data type")
def test_alignment_beyond_every_type_should_be_refused(memory):
    """No query gives the size of the largest type, so this is only a recommendation."""
    exportable(memory, 64, 8)
    with raises("INVALID_VALUE", should=True):
        exportable(memory, 64, 1 << 20)


@validation
@checks(ALLOCATE, returns="UNSUPPORTED_SIZE")
def test_size_beyond_the_largest_allocation_is_refused(ur, device, memory):
    exportable(memory, 64)
    with raises("UNSUPPORTED_SIZE"):
        exportable(memory, ur.info(device, "MAX_MEM_ALLOC_SIZE") + 1)


@checks(IMPORT, says=["size: [in]", "memHandleType: [in]", "pExternalMemDesc: [in]", "phExternalMem: [out]"])
@checks(MAP, says=["offset: [in]", "size: [in]", "ppRetMem: [out]"])
@checks(CAN_IMPORT, says="pSupportedRet: [out]")
@checks("urBindlessImagesFreeMappedLinearMemoryExp", "urBindlessImagesReleaseExternalMemoryExp")
@pytest.mark.parametrize("offset", [0, SIZE // 2])
@pytest.mark.parametrize(
    "exporter",
    ["native", pytest.param("ur", marks=checks(EXPORT, says=["pMem: [in]", "pMemHandleRet: [out]"]))],
)
def test_mapping_is_the_exporters_memory(ur, queue, memory, kernels, native, exporter, offset):
    needs_import(memory)
    if exporter == "ur":
        original = exportable(memory, SIZE)
        descriptor = exported(memory, original)
    else:
        original, descriptor = native.exported_memory(ur, memory.context, SIZE)
    data = pattern(SIZE).copy()
    store(memory, original, data)

    mapped = mapping(memory, imported(memory, descriptor), offset, SIZE // 2)

    expect_at(memory, mapped, data[offset : offset + SIZE // 2], "the mapping shows other bytes")
    ur.launch(queue, kernels("basic.iota"), 100, [mapped, np.uint32(7)])
    ur.urQueueFinish(queue)
    data[offset : offset + 400].view(np.uint32)[:] = range(7, 107)
    expect_at(memory, original, data, "the exporter does not see what a kernel wrote to the mapping")


@checks(ALLOCATE, says="Type of the memory handle to be exported")
@checks(EXPORT, says="will be that which was specified upon allocation")
@checks(IMPORT, says="type of external memory handle")
@pytest.mark.parametrize("kind", ["OPAQUE_FD", "DMA_BUF"])
def test_each_export_gives_the_memory_of_its_own_allocation(memory, kind):
    needs_import(memory, kind)
    originals = [exportable(memory, SIZE, kind=kind) for _ in range(2)]
    mappings = [
        mapping(memory, imported(memory, exported(memory, each, kind), kind)) for each in originals * 2
    ]

    for seed, original in enumerate(originals):
        store(memory, original, pattern(SIZE, seed))

    for index, mapped in enumerate(mappings):
        expect_at(memory, mapped, pattern(SIZE, index % 2), "the mapping shows other bytes")


@checks(MAP, says=["offset into memory region to map", "size of memory region to map"])
def test_two_regions_of_one_external_memory_are_mapped(ur, memory, native):
    needs_import(memory)
    original, descriptor = native.exported_memory(ur, memory.context, SIZE)
    store(memory, original, pattern(SIZE))
    external, half = imported(memory, descriptor), SIZE // 2

    mappings = {offset: mapping(memory, external, offset, half) for offset in (0, half)}

    for offset, mapped in mappings.items():
        expect_at(memory, mapped, pattern(SIZE)[offset : offset + half], "the mapping shows other bytes")


@checks("urBindlessImagesFreeMappedLinearMemoryExp", says="Free a linear memory region")
@checks("urBindlessImagesReleaseExternalMemoryExp", says="Release external memory")
def test_exporter_keeps_its_memory_when_the_importer_lets_go(ur, memory, native):
    needs_import(memory)
    where = memory.context, memory.device
    original, descriptor = native.exported_memory(ur, memory.context, SIZE)
    description = {"pNext": struct("ur_exp_file_descriptor_t", fd=descriptor)}
    external = ur.call(IMPORT, *where, SIZE, "OPAQUE_FD", description)
    mapped = ur.call(MAP, *where, 0, SIZE, external)
    store(memory, mapped, pattern(SIZE))

    ur.urBindlessImagesFreeMappedLinearMemoryExp(*where, mapped)
    ur.urBindlessImagesReleaseExternalMemoryExp(*where, external)

    expect_at(memory, original, pattern(SIZE), "the exporter's memory lost what the importer wrote")


@checks(CAN_IMPORT, says="whether the device supports importing the specified external memory handle type")
@checks(IMPORT, says="type of external memory handle")
@pytest.mark.parametrize("kind", ["WIN32_NT", "WIN32_NT_DX12_RESOURCE"])
def test_descriptor_is_not_imported_as_a_type_that_the_device_lacks(ur, memory, native, kind):
    needs_import(memory)
    check(not ur.call(CAN_IMPORT, memory.device, kind), "the device claims to import handles of Windows")
    _, descriptor = native.exported_memory(ur, memory.context, SIZE)
    ur.defer(os.close, descriptor)

    with raises("INVALID_VALUE", "UNSUPPORTED_FEATURE"):
        imported(memory, descriptor, kind)


@checks("urBindlessImagesMapExternalArrayExp", says=["hExternalMem: [in]", "phImageMem: [out]"])
def test_images_of_the_same_external_memory_share_their_pixels(ur, memory, native):
    images, shape = Images(memory), Shape("IMAGE2D", 64, 32)
    needs_import(memory)
    _, descriptor = native.exported_memory(ur, memory.context, SIZE)
    views = []
    for each in (os.dup(descriptor), descriptor):
        described = WORDS.struct, shape.description()
        handle = ur.urBindlessImagesMapExternalArrayExp(*images.where, *described, imported(memory, each))
        ur.defer(ur.urBindlessImagesImageFreeExp, *images.where, handle)
        views.append(Pixels(handle, shape, WORDS))

    images.write(views[0], shape.data(WORDS))

    images.expect(views[1], shape.data(WORDS), "the second image does not see what the first was given")


@slow
@pytest.mark.parametrize(
    ("function", "free"),
    [
        pytest.param(function, free, id=name, marks=checks(function, free))
        for name, function, free in [
            ("linear", MAP, "urBindlessImagesFreeMappedLinearMemoryExp"),
            ("image", "urBindlessImagesMapExternalArrayExp", "urBindlessImagesImageFreeExp"),
        ]
    ],
)
def test_mapping_and_freeing_leak_nothing(ur, memory, native, function, free):
    """One import serves every iteration, since nothing says who closes an imported descriptor."""
    needs_import(memory)
    where = (memory.context, memory.device) if function == MAP else Images(memory).where
    what = (0, SIZE) if function == MAP else (WORDS.struct, Shape("IMAGE2D", 64, 32).description())
    external = imported(memory, native.exported_memory(ur, memory.context, SIZE)[1])

    mapped = ur.prepare(function, *where, *what, external)

    expect_no_growth([mapped, ur.prepare(free, *where, mapped.output)], turns=8)
