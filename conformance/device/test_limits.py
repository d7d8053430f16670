"""A device's answers against each other."""

import struct
import sys

import pytest

from fixtures import check, checks, current_spec, needs, supports
from fixtures.repeatable import THE_ANSWER

SCALARS = ("CHAR", "SHORT", "INT", "LONG", "LONG_LONG", "FLOAT")
#: No device can run a kernel with none of one of these.
POSITIVE = [
    *("MAX_COMPUTE_UNITS", "NUM_COMPUTE_UNITS", "MAX_WORK_ITEM_DIMENSIONS", "MAX_WORK_GROUP_SIZE"),
    *("MAX_WORK_GROUPS", "MAX_MEM_ALLOC_SIZE", "GLOBAL_MEM_SIZE", "MAX_PARAMETER_SIZE", "SINGLE_FP_CONFIG"),
    *(f"{kind}_VECTOR_WIDTH_{scalar}" for kind in ("PREFERRED", "NATIVE") for scalar in SCALARS),
]
#: The first is never more than the second.
AT_MOST = [
    ("MAX_MEM_ALLOC_SIZE", "GLOBAL_MEM_SIZE"),
    ("GLOBAL_MEM_FREE", "GLOBAL_MEM_SIZE"),
    ("NUM_COMPUTE_UNITS", "MAX_COMPUTE_UNITS"),
    ("PARTITION_MAX_SUB_DEVICES", "MAX_COMPUTE_UNITS"),
    ("MAX_NUM_SUB_GROUPS", "MAX_WORK_GROUP_SIZE"),
    ("MIN_POWER_LIMIT", "MAX_POWER_LIMIT"),
    ("QUEUE_ON_HOST_PROPERTIES", "QUEUE_PROPERTIES"),
]
#: The first is a part of the second.
IMPLIES = [
    ("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP", "COMMAND_BUFFER_SUPPORT_EXP"),
    ("COMMAND_BUFFER_EVENT_SUPPORT_EXP", "COMMAND_BUFFER_SUPPORT_EXP"),
    ("COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP", "COMMAND_BUFFER_SUPPORT_EXP"),
    ("BINDLESS_IMAGES_SHARED_USM_SUPPORT_EXP", "BINDLESS_IMAGES_SUPPORT_EXP"),
    ("BINDLESS_IMAGES_1D_USM_SUPPORT_EXP", "BINDLESS_IMAGES_SUPPORT_EXP"),
    ("BINDLESS_IMAGES_2D_USM_SUPPORT_EXP", "BINDLESS_IMAGES_SUPPORT_EXP"),
    ("MIPMAP_ANISOTROPY_SUPPORT_EXP", "MIPMAP_SUPPORT_EXP"),
    ("MIPMAP_LEVEL_REFERENCE_SUPPORT_EXP", "MIPMAP_SUPPORT_EXP"),
    ("CUBEMAP_SEAMLESS_FILTERING_SUPPORT_EXP", "CUBEMAP_SUPPORT_EXP"),
    ("USM_CROSS_SHARED_SUPPORT", "USM_SINGLE_SHARED_SUPPORT"),
]
QUERIES = current_spec().enums["ur_device_info_t"].members


def about(*names):
    def mark(test):
        for name in names:
            test = checks("urDeviceGetInfo", **({"enumerator": name} if name in QUERIES else {}))(test)
        return test

    return mark


def pairs(table):
    return [
        pytest.param(*names, marks=[checks("urDeviceGetInfo", enumerator=name) for name in names])
        for names in table
        if set(names) <= QUERIES.keys()
    ]


@checks("urDeviceGetInfo")
def test_basic_limits_are_positive(ur, device):
    for query in POSITIVE:
        if query in QUERIES:
            check(ur.info(device, query), f"{query} is 0")
    capabilities = ur.info(device, "EXECUTION_CAPABILITIES")
    check("KERNEL" in capabilities, "the device cannot execute kernels", capabilities, THE_ANSWER)


@pytest.mark.parametrize(("smaller", "larger"), pairs(AT_MOST))
def test_at_most(ur, device, smaller, larger):
    answers = ur.info(device, smaller), ur.info(device, larger)

    check(answers[0] <= answers[1] or answers[1] == -1, f"{smaller} exceeds {larger}", answers)


@pytest.mark.parametrize(("part", "whole"), pairs(IMPLIES))
def test_part_of_a_feature_comes_with_the_feature(ur, device, part, whole):
    needs(part)

    check(ur.info(device, whole), f"{part} is claimed without {whole}")


@about("MAX_WORK_ITEM_SIZES", "MAX_WORK_ITEM_DIMENSIONS", "MAX_WORK_GROUPS_3D")
def test_range_limits_fit_together(ur, device):
    sides, groups = ur.info(device, "MAX_WORK_ITEM_SIZES"), ur.info(device, "MAX_WORK_GROUPS_3D")

    check.equal(
        len(sides), ur.info(device, "MAX_WORK_ITEM_DIMENSIONS"), "there is not one size per dimension"
    )
    check(all(sides), "a dimension has room for no work-item", sides)
    check(all(groups), "a dimension has room for no work-group", groups)
    if "MAX_WORK_GROUPS" in QUERIES:
        total = ur.info(device, "MAX_WORK_GROUPS")
        check(
            total <= groups[0] * groups[1] * groups[2], "the total of groups exceeds what the dimensions hold"
        )


@about("SUB_GROUP_SIZES_INTEL")
def test_sub_groups_fit_a_work_group(ur, device):
    sizes, largest = ur.info(device, "SUB_GROUP_SIZES_INTEL"), ur.info(device, "MAX_WORK_GROUP_SIZE")

    check(
        all(1 <= size <= largest for size in sizes),
        "a sub-group size is 0, or larger than a work-group",
        sizes,
    )
    check.equal(len(set(sizes)), len(sizes), "a sub-group size is listed twice")


@about("IMAGE_SUPPORT")
def test_device_with_images_has_room_for_one(ur, device):
    needs("IMAGE_SUPPORT")

    for query in QUERIES:
        if query.startswith(("IMAGE2D_", "IMAGE3D_")) or query == "MAX_READ_IMAGE_ARGS":
            check(ur.info(device, query), f"{query} is 0")


@about("ADDRESS_BITS", "ENDIAN_LITTLE", "MEM_BASE_ADDR_ALIGN")
def test_addressing(ur, device):
    bits, alignment = ur.info(device, "ADDRESS_BITS"), ur.info(device, "MEM_BASE_ADDR_ALIGN")

    check(
        ur.info(device, "MAX_MEM_ALLOC_SIZE") <= 1 << min(bits, 64), "an allocation cannot be addressed", bits
    )
    check(alignment & (alignment - 1) == 0, "the alignment is no power of two", alignment)
    if supports("USM_SINGLE_SHARED_SUPPORT"):  # the host and the device then share pointers and data
        check.equal(bits, 8 * struct.calcsize("P"), "addresses are not the host's")
        check.equal(
            ur.info(device, "ENDIAN_LITTLE"), sys.byteorder == "little", "the byte order is not the host's"
        )


@about("USM_HOST_SUPPORT", "USM_DEVICE_SUPPORT", "USM_SINGLE_SHARED_SUPPORT", "USM_SYSTEM_SHARED_SUPPORT")
def test_any_usm_access_includes_plain_access(ur, device):
    for query in QUERIES.values():
        if query.type == "ur_device_usm_access_capability_flags_t":
            flags = ur.info(device, query.short)
            check(not flags or "ACCESS" in flags, f"{query.short} lacks ACCESS", flags)


@about("ATOMIC_MEMORY_SCOPE_CAPABILITIES", "ATOMIC_FENCE_SCOPE_CAPABILITIES")
def test_atomic_scope_includes_the_narrower_ones(ur, device):
    scopes = ["WORK_ITEM", "SUB_GROUP", "WORK_GROUP", "DEVICE", "SYSTEM"]
    for query in ("ATOMIC_MEMORY_SCOPE_CAPABILITIES", "ATOMIC_FENCE_SCOPE_CAPABILITIES"):
        flags = ur.info(device, query)
        check.should.equal(flags, set(scopes[: len(flags)]), f"{query} skips a scope")


@about("IS_INTEGRATED_GPU")
def test_integrated_gpu_is_a_gpu(ur, device):
    kind = ur.info(device, "TYPE")

    check(kind == "GPU" or not ur.info(device, "IS_INTEGRATED_GPU"), "an integrated GPU is no GPU", kind)


@about("SUPPORTED_PARTITIONS", "PARTITION_AFFINITY_DOMAIN")
def test_partition_queries_fit_together(ur, device):
    kinds = ur.info(device, "SUPPORTED_PARTITIONS")

    check.equal(len(set(kinds)), len(kinds), "a kind of partition is listed twice")
    if "BY_AFFINITY_DOMAIN" in kinds:
        check(
            ur.info(device, "PARTITION_AFFINITY_DOMAIN"), "it divides by affinity domain, and has no domain"
        )


@about("COMPONENT_DEVICES", "COMPOSITE_DEVICE")
def test_components_and_their_composite_name_each_other(ur, device):
    composite, components = ur.info(device, "COMPOSITE_DEVICE"), ur.info(device, "COMPONENT_DEVICES")

    check(all(components) and device not in components, "a component is null, or the device itself")
    if composite:
        check(
            device in ur.info(composite, "COMPONENT_DEVICES"), "the device is no component of its composite"
        )
    for component in filter(None, components):
        check.equal(ur.info(component, "COMPOSITE_DEVICE"), device, "a component names another composite")
