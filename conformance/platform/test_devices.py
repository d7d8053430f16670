"""Which platform a device belongs to."""

from fixtures import check, checks


@checks("urDeviceGet", says="Retrieves devices within a platform")
@checks("urDeviceGetInfo", enumerator="PLATFORM")
def test_every_device_belongs_to_exactly_one_platform(ur, adapter, device):
    owners = {}
    for platform in ur.fetch("urPlatformGet", hAdapter=adapter):
        for each in ur.fetch("urDeviceGet", hPlatform=platform, DeviceType="ALL"):
            check(each not in owners, "a device is listed twice")
            check.equal(ur.info(each, "PLATFORM"), platform, "a device names another platform than listed it")
            owners[each] = platform

    check(device in owners, "no platform lists the device")


@checks("urPlatformGet", says="will return identical platforms handles")
def test_platforms_are_stable_and_as_many_as_required(ur, adapter, target):
    platforms = ur.fetch("urPlatformGet", hAdapter=adapter)

    check.equal(ur.fetch("urPlatformGet", hAdapter=adapter), platforms, "a second call gives other platforms")
    if target.single_platform:
        check.equal(len(platforms), 1, "adapters.toml requires a single platform with all devices")


@checks("urPlatformGet", prose="PROG, Platforms: platform handles are not reference counted")
def test_listing_platforms_takes_no_reference(ur, adapter):
    before = ur.info(adapter, "REFERENCE_COUNT")

    ur.fetch("urPlatformGet", hAdapter=adapter)

    check.equal(ur.info(adapter, "REFERENCE_COUNT"), before, "the adapter's reference count changes")
