"""Two devices in one context, and what a test needs on each of them."""

from functools import cache, cached_property

from conformance.queries.scene import Scene
from fixtures import skip
from fixtures.features import Unsupported
from fixtures.kernels import Kernels
from fixtures.memory import Memory
from fixtures.peers import peers

MIGRATES = "PROG, UR Mem Handles: memory objects follow their data across devices when events carry the order"


def two_devices(scene):
    """The case's device and another of the run's on its platform. With no other, two halves of it."""
    if others := peers(scene.ur, scene.platform, 1):
        return [scene.device, others[0]]
    try:
        return scene.sub_devices()[:2]
    except Unsupported:
        skip("needs a second device, or a device that can be partitioned")


class Side:
    """One device of a context that has several."""

    def __init__(self, team, device):
        self._team, self.device = team, device
        self.memory = Memory(team.ur, team.context, device)
        self.kernels = Kernels(team.ur, team.context, device)

    @cached_property
    def queue(self):
        return self._team.ur.urQueueCreate(self._team.context, self.device)

    def kernel(self, name):
        """`name` is "file.entry"."""
        file, _, entry = name.partition(".")
        shared = self.kernels.code(file).is_il
        program = self._team.program(file) if shared else self.kernels.program(file)
        return self._team.ur.urKernelCreate(program, entry)

    def hold(self):
        return self._team.scene.hold(context=self._team.context, device=self.device)


class Team:
    """A context of these devices, with a `Side` for each."""

    def __init__(self, scene, devices):
        self.scene, self.ur, self.devices = scene, scene.ur, devices
        self.context = self.ur.urContextCreate(phDevices=devices)
        self.sides = [Side(self, device) for device in devices]
        self.program = cache(self._built_for_all)

    def from_binaries(self, devices, binaries):
        lengths = [len(binary) for binary in binaries]
        return self.ur.urProgramCreateWithBinary(
            hContext=self.context, phDevices=devices, pLengths=lengths, ppBinaries=binaries
        )

    def _built_for_all(self, file):
        """Building IL is slow, so twins take the binary that the run already has for the case's device."""
        if len({self.ur.info(each, "NAME") for each in [self.scene.device, *self.devices]}) > 1:
            return self.sides[0].kernels.built(file)
        alone = self.scene.kernels
        program = self.from_binaries(self.devices, alone.binaries(alone.program(file)) * len(self.devices))
        self.ur.urProgramBuild(self.context, program)
        return program


class Pair(Team):
    """`a` is the first device of the context and `b` the second."""

    def __init__(self, request):
        scene = Scene(request)
        super().__init__(scene, two_devices(scene))
        self.a, self.b = self.sides

    def directions(self):
        """A label, one side and the other."""
        return [("first to second", self.a, self.b), ("second to first", self.b, self.a)]

    def named_sides(self):
        return [("first device", self.a), ("second device", self.b)]
