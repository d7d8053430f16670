"""Finding the device, when the driver runs out of memory. See docs/derived-tests.md."""

from conformance.support.failing import RULE, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from conformance.support.processes import do_some_work
from fixtures import checks
from fixtures.process import find_handles
from fixtures.state import running

__test__ = DRIVER_CAN_FAIL


def start_up(ur):
    """UR is never stopped: starting it again is the subject of loader/test_lifecycle.py."""
    with ur.failing():
        ur.urLoaderInit()
        adapters = ur.fetch("urAdapterGet")
        for adapter in adapters:
            ur.disown(adapter)
        handles = find_handles(ur, running().target, adapters)

    do_some_work(ur, handles.device, seed=1)
    return {"devices": len(ur.fetch("urDeviceGet", hPlatform=handles.platform, DeviceType="ALL"))}


@checks("urLoaderInit", "urAdapterGet", "urPlatformGet", "urDeviceGet", prose=RULE)
def test_start_up(fresh):
    fail_in_turn(fresh, start_up)
