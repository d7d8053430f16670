"""urKernelCreate finds the kernel that is named, and the queries describe that kernel."""

import numpy as np
import pytest

from conformance.kernel.ranges import linear_size_metadata, size_metadata
from fixtures import check, checks, raises, skip, unsupported, variation

GROUP_INFO, SUB_GROUP_INFO = "urKernelGetGroupInfo", "urKernelGetSubGroupInfo"
ARGUMENT_COUNTS = {
    "arguments.no_arguments": 0,
    "arguments.follow": 1,
    "arguments.structs": 5,
    "arguments.many": 71,
    "locals.four_locals": 9,
    "ranges.report": 3,
    "ranges.report_sized": 3,
}


@checks("urKernelCreate", says="pointer to null-terminated string")
@checks("urKernelGetInfo", enumerator="FUNCTION_NAME")
@checks("urKernelGetInfo", enumerator="NUM_ARGS")
@checks("urKernelGetInfo", enumerator="PROGRAM")
@checks("urKernelGetInfo", enumerator="CONTEXT")
def test_kernel_describes_itself(ur, context, kernels):
    made = {name: kernels(name) for name in ARGUMENT_COUNTS}
    for name, kernel in made.items():
        with variation(name):
            file, _, entry = name.partition(".")
            check.equal(ur.info(kernel, "FUNCTION_NAME"), entry, "the kernel has another name")
            check.equal(ur.info(kernel, "NUM_ARGS"), ARGUMENT_COUNTS[name], "NUM_ARGS is not the source's")
            check.equal(ur.info(kernel, "PROGRAM"), kernels.program(file), "the kernel has another program")
            check.equal(ur.info(kernel, "CONTEXT"), context, "the kernel has another context")


@checks("urKernelCreate", returns="INVALID_KERNEL_NAME")
def test_only_the_exact_name_is_found(ur, queue, memory, kernels):
    program = kernels.program("basic")
    for name in ("absent", "iot", "iota_", "IOTA", "iota ", "iota;fill", "scale", "x" * 5000):
        with variation(name[:10]), raises("INVALID_KERNEL_NAME"):
            ur.urKernelCreate(program, name)

    out = memory.buffer(8)
    ur.launch(queue, ur.urKernelCreate(program, "iota"), 2, [out, np.uint32(5)])
    ur.urQueueFinish(queue)
    out.expect(np.array([5, 6], np.uint32), "the program gives wrong results after a failed search")


@checks(GROUP_INFO, enumerator="LOCAL_MEM_SIZE")
def test_local_memory_counts_the_kernels_array(ur, device, kernels):
    with_array, without = (
        ur.query(GROUP_INFO, "LOCAL_MEM_SIZE", kernels(name), device)
        for name in ("locals.own_array", "basic.fill")
    )

    check(with_array >= 4000, "the kernel needs more local memory than is reported", with_array)
    check(
        with_array <= ur.info(device, "LOCAL_MEM_SIZE"),
        "the kernel needs more than the device has",
        with_array,
    )
    check(without < with_array, "a kernel with no local array is said to need as much", without)


@checks(GROUP_INFO, enumerator="PREFERRED_WORK_GROUP_SIZE_MULTIPLE")
def test_preferred_multiple_is_a_possible_size(ur, device, kernels):
    multiple = ur.query(GROUP_INFO, "PREFERRED_WORK_GROUP_SIZE_MULTIPLE", kernels("basic.fill"), device)

    check(1 <= multiple <= ur.info(device, "MAX_WORK_GROUP_SIZE"), "no work-group has that size", multiple)


@pytest.mark.parametrize(
    ("function", "query"),
    [
        pytest.param(function, query, marks=checks(function, enumerator=query), id=query)
        for function, query in [
            (GROUP_INFO, "COMPILE_WORK_GROUP_SIZE"),
            (GROUP_INFO, "COMPILE_MAX_WORK_GROUP_SIZE"),
            (GROUP_INFO, "COMPILE_MAX_LINEAR_WORK_GROUP_SIZE"),
            (SUB_GROUP_INFO, "COMPILE_NUM_SUB_GROUPS"),
        ]
    ],
)
def test_what_the_source_leaves_open_is_zero(ur, device, kernels, function, query):
    answer = ur.query(function, query, kernels("ranges.report"), device)

    check(not np.any(answer), "a kernel with no attribute has a requirement", answer)


@checks(GROUP_INFO, enumerator="COMPILE_MAX_WORK_GROUP_SIZE")
@checks(GROUP_INFO, enumerator="COMPILE_MAX_LINEAR_WORK_GROUP_SIZE")
def test_limits_in_metadata_are_ignored_or_exact(ur, context, device, kernels):
    linear = linear_size_metadata("iota", 48)
    metadata = [size_metadata("fill@max_work_group_size", (8, 4, 2)), linear]
    program = kernels.unbuilt("basic", pProperties={"pMetadatas": metadata})
    ur.urProgramBuild(context, program)

    for name, sizes, product in [("fill", [8, 4, 2], 0), ("iota", [0, 0, 0], 48)]:
        kernel = ur.urKernelCreate(program, name)
        most = list(ur.query(GROUP_INFO, "COMPILE_MAX_WORK_GROUP_SIZE", kernel, device))
        check(most in (sizes, [0, 0, 0]), "the largest size is not the metadata's", most)
        total = ur.query(GROUP_INFO, "COMPILE_MAX_LINEAR_WORK_GROUP_SIZE", kernel, device)
        check(total in (product, 0), "the largest linear size is not the metadata's", total)


@checks(SUB_GROUP_INFO, enumerator="MAX_SUB_GROUP_SIZE")
@checks(SUB_GROUP_INFO, enumerator="MAX_NUM_SUB_GROUPS")
@checks(SUB_GROUP_INFO, enumerator="SUB_GROUP_SIZE_INTEL")
@pytest.mark.parametrize("required", [0, 8], ids=["any_size", "size_8"])
def test_sub_groups_are_as_described(ur, device, queue, memory, kernels, required):
    if not ur.info(device, "MAX_NUM_SUB_GROUPS"):
        unsupported("MAX_NUM_SUB_GROUPS", "the device has no sub-groups")
    if required and required not in ur.info(device, "SUB_GROUP_SIZES_INTEL"):
        unsupported("SUB_GROUP_SIZES_INTEL", f"the device has no sub-groups of {required}")
    kernel = kernels("sub_groups_of_8.lanes" if required else "sub_groups.lanes")
    largest = ur.query(GROUP_INFO, "WORK_GROUP_SIZE", kernel, device)
    group = min(largest, ur.info(device, "MAX_WORK_ITEM_SIZES")[0])
    out = memory.buffer(8 * group)

    ur.launch(queue, kernel, group, [out], group)

    ur.urQueueFinish(queue)
    sizes, lanes = out.read(np.uint32).reshape(group, 2).T
    size, count = int(sizes.max()), int(np.count_nonzero(lanes == 0))
    most = ur.query(SUB_GROUP_INFO, "MAX_SUB_GROUP_SIZE", kernel, device)
    check.equal(most, size, "MAX_SUB_GROUP_SIZE is not what the largest work-group has")
    number = ur.query(SUB_GROUP_INFO, "MAX_NUM_SUB_GROUPS", kernel, device)
    check(
        count <= number <= largest, "MAX_NUM_SUB_GROUPS does not fit the largest work-group", (count, number)
    )
    asked = ur.query(SUB_GROUP_INFO, "SUB_GROUP_SIZE_INTEL", kernel, device)
    check(asked in (required, size), "SUB_GROUP_SIZE_INTEL is neither required nor used", asked)
    if required:
        check.equal(size, required, "the kernel ran in other sub-groups than it requires")


@checks("urKernelCreate")
@checks("urKernelGetInfo", enumerator="FUNCTION_NAME")
def test_long_names_count_to_their_last_character(ur, queue, memory, kernels):
    for number in (1, 2):
        name = "a_name_as_long_as_those_that_templates_give_" * 7 + str(number)
        kernel, out = kernels(f"long_names.{name}"), memory.buffer(4)
        check.equal(ur.info(kernel, "FUNCTION_NAME"), name, "the kernel has another name")
        ur.launch(queue, kernel, 1, [out])
        ur.urQueueFinish(queue)
        out.expect(np.uint32(number), "another kernel ran")


@checks("urKernelGetSubGroupInfo", enumerator="SUB_GROUP_SIZE_INTEL")
def test_sub_group_size_in_metadata_is_reported(ur, context, device, kernels):
    """The header does not list the names of metadata. DPC++ passes this one where the code cannot say it."""
    if kernels.code("basic").is_il:
        skip("a program of this backend has its attributes in its IL")
    size = max(ur.info(device, "SUB_GROUP_SIZES_INTEL"))
    required = {"pName": "iota@reqd_sub_group_size", "type": "UINT32", "size": 4, "value": {"data32": size}}
    program = kernels.unbuilt("basic", pProperties={"pMetadatas": [required]})
    ur.urProgramBuild(context, program)

    for name, expected in {"iota": size, "fill": 0}.items():
        found = ur.query(
            "urKernelGetSubGroupInfo", "SUB_GROUP_SIZE_INTEL", ur.urKernelCreate(program, name), device
        )
        check.equal(found, expected, "the required size of a sub-group is not the metadata's")
