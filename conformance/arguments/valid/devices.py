"""Valid calls: the loader, adapters, platforms, devices and contexts."""

from conformance.arguments.objects import context, device, platform
from conformance.arguments.recipes import Made, Undo, Valid, result_of
from conformance.support.devices import other_devices
from conformance.support.objects import Objects, partition
from fixtures import needs, unsupported


@Made
def every_target(caller):
    constants = caller.ur.spec.constants.items()
    return [{"pDeviceTargetSpec": text} for name, text in constants if "DEVICE_BINARY_TARGET" in name]


halves = Made(
    lambda caller: Objects(caller.ur, caller.get(device), caller.get(context)).halves()["pProperties"],
    placeholder=partition("EQUALLY", "equally", 1)["pProperties"],
)


@Made
def other_device(caller):
    (other,) = other_devices(caller.ur, caller.get(platform), 1)
    needs("USM_P2P_SUPPORT_EXP")  # EXP-USM-P2P forbids any of its calls without that
    return other


@Made
def reachable_device(caller):
    if not caller.perform("urUsmP2PPeerAccessGetInfoExp")["pPropValue"]:
        unsupported("UR_PEER_ACCESS_SUPPORT", "the device cannot reach its peer")
    return caller.get(other_device)


def preset(ctype):
    """An output that need not be written."""
    return Made(lambda caller: caller.ur.poisoned(ctype, initial=0))


CALLS = {
    "urLoaderConfigEnableLayer": Valid(pLayerName="UR_LAYER_PARAMETER_VALIDATION"),
    "urLoaderInit": Valid(undo=Undo("urLoaderTearDown")),
    "urLoaderTearDown": Valid(after=[result_of("urLoaderInit")]),
    "urAdapterRelease": Valid(after=[result_of("urAdapterRetain")]),
    # There is a message only after a call that returned ADAPTER_SPECIFIC.
    "urAdapterGetLastError": Valid(
        ppMessage=preset("char *"), pError=preset("int32_t"), declines=("ADAPTER_SPECIFIC",)
    ),
    "urPlatformGetBackendOption": Valid(pFrontendOption="-O2"),
    "urPlatformCreateWithNativeHandle": Valid(hNativePlatform=result_of("urPlatformGetNativeHandle")),
    "urDeviceGet*": Valid(DeviceType="ALL"),
    "urDeviceRelease": Valid(after=[result_of("urDeviceRetain")]),
    "urDevicePartition": Valid(pProperties={"pProperties": halves}),
    "urDeviceSelectBinary": Valid(pBinaries=every_target),
    "urDeviceCreateWithNativeHandle": Valid(hNativeDevice=result_of("urDeviceGetNativeHandle")),
    "urContextCreateWithNativeHandle": Valid(hNativeContext=result_of("urContextGetNativeHandle")),
    "urUsmP2P*PeerAccessExp": Valid(peerDevice=reachable_device),
    "urUsmP2PEnablePeerAccessExp": Valid(undo=Undo("urUsmP2PDisablePeerAccessExp")),
    "urUsmP2PDisablePeerAccessExp": Valid(after=[result_of("urUsmP2PEnablePeerAccessExp")]),
    "urUsmP2PPeerAccessGetInfoExp": Valid(peerDevice=other_device),
}
