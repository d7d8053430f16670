"""A platform may list the tiles of a card as devices. The card is then their composite device."""

from conformance.support.kinds import use_device
from fixtures import check, checks, skip


@checks("urDeviceGetInfo", enumerator="COMPOSITE_DEVICE")
@checks("urDeviceGetInfo", enumerator="COMPONENT_DEVICES")
def test_composite_and_components_name_each_other(ur, device, objects):
    composite = ur.info(device, "COMPOSITE_DEVICE")
    if not composite:
        skip("needs a device that is a component of another")

    components = ur.info(composite, "COMPONENT_DEVICES")

    check(device in components, "the composite device does not contain the device")
    for each in components:
        check.equal(ur.info(each, "COMPOSITE_DEVICE"), composite, "a component names another composite")
        check(not ur.info(each, "COMPONENT_DEVICES"), "a component has components of its own")
    use_device(objects, composite)
