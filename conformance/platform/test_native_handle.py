"""urPlatformCreateWithNativeHandle, which takes the adapter."""

from fixtures import check, checks, raises, skip

MAY_REFUSE = "PROG, Native Handles: where a backend has no such object, the call returns UNSUPPORTED_FEATURE"


@checks("urPlatformCreateWithNativeHandle", says="Creates runtime platform handle from native")
@checks("urPlatformGetNativeHandle", says="Retrieved native handle can be used")
def test_round_trip(ur, adapter, platform):
    native = ur.urPlatformGetNativeHandle(platform)

    for properties in (None, {"isNativeHandleOwned": False}):
        wrapped = ur.urPlatformCreateWithNativeHandle(native, adapter, properties)

        check.equal(ur.urPlatformGetNativeHandle(wrapped), native, "the wrapper has another native handle")
        for query in ("NAME", "VERSION", "BACKEND"):
            check.equal(ur.info(wrapped, query), ur.info(platform, query), f"the wrapper has another {query}")
        devices = [ur.fetch("urDeviceGet", hPlatform=each, DeviceType="ALL") for each in (wrapped, platform)]
        check.equal(*devices, "the wrapper has other devices")


@checks("urPlatformGetNativeHandle", returns="UNSUPPORTED_FEATURE")
@checks("urPlatformCreateWithNativeHandle", returns="UNSUPPORTED_FEATURE", prose=MAY_REFUSE)
def test_backend_with_no_native_platform_refuses(ur, adapter, platform):
    if ur.result("urPlatformGetNativeHandle", platform) != "UNSUPPORTED_FEATURE":
        skip("needs a backend with no native platforms")

    with raises("UNSUPPORTED_FEATURE"):
        ur.urPlatformCreateWithNativeHandle(0, adapter)
