"""urDeviceSelectBinary. A device decides which targets it takes, and its choice must follow from that."""

from fixtures import check, checks, current_spec, raises, variation

FOREIGN = "no-such-target"


def every_target():
    constants = current_spec().constants
    return [value for name, value in constants.items() if "BINARY_TARGET_" in name and "UNKNOWN" not in name]


def select(ur, device, targets, count=None):
    """The index, or None if no binary suits."""
    binaries, index = [{"pDeviceTargetSpec": target} for target in targets], None
    with raises("SUCCESS", "INVALID_BINARY"):
        index = ur.urDeviceSelectBinary(device, binaries, count or len(binaries))
    assert index is None or index < (count or len(binaries)), "the index is outside the list"
    return index


def suitable_targets(ur, device):
    suitable = [target for target in every_target() if select(ur, device, [target]) == 0]
    assert suitable, "the device takes no target that the header names"
    return suitable


@checks(
    "urDeviceSelectBinary", says=["the index of the selected binary", "the array of binaries to select from"]
)
def test_the_one_suitable_binary_is_found_anywhere(ur, device):
    for target in suitable_targets(ur, device):
        for position in (0, 1, 4, 299):
            with variation(f"at {position}"):
                targets = [FOREIGN] * position + [target] + [FOREIGN] * (position % 2 == 0)
                check.equal(select(ur, device, targets), position, "another binary is selected")


@checks("urDeviceSelectBinary", says=["Selects the most appropriate", "various AOT images"])
def test_choice_does_not_depend_on_the_order(ur, device):
    targets, suitable = every_target(), suitable_targets(ur, device)
    orders = [each[at:] + each[:at] for each in (targets, targets[::-1]) for at in range(len(targets))]

    indices = [select(ur, device, order) for order in orders]

    assert None not in indices, "no binary is selected although one suits"
    chosen = {order[index] for order, index in zip(orders, indices, strict=True)}
    check(chosen <= set(suitable), "a binary is selected that is refused by itself", chosen)
    check(len(chosen) == 1, "the most appropriate binary depends on the order", chosen)
    if len(suitable) > 1:
        portable = current_spec().constants["UR_DEVICE_BINARY_TARGET_SPIRV64"]
        check(portable not in chosen, "IL is preferred to a binary for this very device")


@checks("urDeviceSelectBinary", says=["If no suitable binary can be found", "the number of binaries passed"])
def test_no_suitable_binary(ur, device):
    suitable = suitable_targets(ur, device)[0]

    check.equal(select(ur, device, [FOREIGN, ""]), None, "a binary for an unknown target is selected")
    check.equal(
        select(ur, device, [FOREIGN, suitable], count=1), None, "a binary beyond NumBinaries is selected"
    )


@checks("urDeviceSelectBinary", says="will be able to be run on the target device")
def test_no_device_runs_the_binaries_of_rivals(ur, device):
    vendors = {"SPIRV64_GEN", "SPIRV64_X86_64", "SPIRV64_FPGA", "NVPTX64", "AMDGCN"}
    targets = {current_spec().constants[f"UR_DEVICE_BINARY_TARGET_{name}"] for name in vendors}

    taken = targets & set(suitable_targets(ur, device))

    check(len(taken) <= 1, "the device takes machine code for several architectures", taken)
