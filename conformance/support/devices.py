"""A second device, for the cases that need one."""

from conformance.support.case_objects import CaseObjects
from fixtures import Handle, Ur, skip
from fixtures.features import Unsupported
from fixtures.peers import peers


def other_devices(ur: Ur, platform: Handle, most: int | None = None) -> list[Handle]:
    """The run's other devices on the case's platform. With none, the case is skipped."""
    return peers(ur, platform, most) or skip("needs a second device")


def two_devices(objects: CaseObjects) -> list[Handle]:
    """The case's device and another of the run's on its platform. With no other, two halves of it."""
    if others := peers(objects.ur, objects.platform, 1):
        return [objects.device, others[0]]
    try:
        return objects.sub_devices()[:2]
    except Unsupported:
        skip("needs a second device, or a device that can be partitioned")
