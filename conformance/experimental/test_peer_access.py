"""A kernel reads and writes the memory of another device while peer access is enabled."""

import numpy as np

from conformance.support.devices import other_devices
from fixtures import checks, needs, pattern, unsupported, variation
from fixtures.kernels import Kernels
from fixtures.memory import Memory

ENABLE, DISABLE = "urUsmP2PEnablePeerAccessExp", "urUsmP2PDisablePeerAccessExp"
INFO = "urUsmP2PPeerAccessGetInfoExp"


def accessible_peer(ur, platform, device):
    needs("USM_P2P_SUPPORT_EXP")
    query = "UR_PEER_ACCESS_SUPPORT"
    for other in other_devices(ur, platform):
        if ur.query(INFO, query, device, other) == 1:
            return other
    unsupported(query, "the device has a link to no other")


@checks(ENABLE, says=["Enables the command device to access", "When Peer Access is successfully enabled"])
@checks(DISABLE, INFO)
def test_kernel_uses_the_memory_of_a_peer(ur, platform, device):
    peer = accessible_peer(ur, platform, device)
    context = ur.urContextCreate(phDevices=[device, peer])
    queue, theirs = ur.urQueueCreate(context, device), Memory(ur, context, peer)
    kernel = Kernels(ur, context, device)("basic.scale_add")
    data = pattern(4000).view(np.uint32)
    older = theirs.usm("device", data)

    for label in ("enabled", "enabled again"):
        with variation(label):
            older.write(data)
            ur.call(ENABLE, device, peer)
            try:
                newer = theirs.usm("device", data)
                for allocation in (older, newer):
                    ur.launch(queue, kernel, data.size, [allocation, np.uint32(3), np.uint32(5)])
                ur.urQueueFinish(queue)
            finally:
                ur.call(DISABLE, device, peer)

            older.expect(data * 3 + 5, "the kernel did not reach memory from before access was enabled")
            newer.expect(data * 3 + 5, "the kernel did not reach memory from after access was enabled")
