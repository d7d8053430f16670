"""What UR says of a device, against what the native API says of the same native handle."""

from fixtures import UrError, check, checks, covers
from fixtures.features import earned
from urcts.runtime.values import NotInRelease


@checks("urDeviceGetInfo", "urDeviceGetNativeHandle")
def test_queries_agree_with_the_native_api(ur, device, native):
    for query, fact in native.device_facts(ur, device).items():
        try:
            answer = ur.info(device, query)
        except NotInRelease:
            continue
        except UrError as error:
            check(earned(error), f"{query} gives {error.code}")
            continue
        covers("urDeviceGetInfo", enumerator=query)
        check.equal(answer, fact, f"{query} differs from the native API")
