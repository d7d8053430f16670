"""Several devices in one context, and the objects of each."""

from functools import cache

from conformance.support.case_objects import CaseObjects
from conformance.support.devices import two_devices
from conformance.support.objects import Objects
from conformance.support.programs import rebuilt
from fixtures import Handle

MIGRATES = "PROG, UR Mem Handles: memory objects follow their data across devices when events carry the order"


class Side(Objects):
    """One device of a context that has several."""

    def __init__(self, shared: "SharedContext", device: Handle) -> None:
        super().__init__(shared.ur, device, shared.context)
        self._shared = shared

    def kernel(self, name: str) -> Handle:
        """A new one. Where programs are made from IL, one program serves all devices."""
        file, _, entry = name.partition(".")
        for_all = self.kernels.code(file).is_il
        program = self._shared.program(file) if for_all else self.kernels.program(file)
        return self.make("urKernelCreate", program, entry)


class SharedContext:
    """A context of these devices, with a `Side` for each."""

    def __init__(self, objects: Objects, devices: list[Handle]) -> None:
        self._objects, self.ur, self.devices = objects, objects.ur, devices
        self.context = self.ur.urContextCreate(phDevices=devices)
        self.sides = [Side(self, device) for device in devices]
        self.program = cache(self._built_for_all)

    def _built_for_all(self, file: str) -> Handle:
        if len({self.ur.info(each, "NAME") for each in [self._objects.device, *self.devices]}) > 1:
            return self.sides[0].kernels.built(file)
        return rebuilt(self._objects, file, self.context, self.devices)


class Pair(SharedContext):
    """`a` is the first device of the context and `b` the second."""

    def __init__(self, objects: CaseObjects) -> None:
        super().__init__(objects, two_devices(objects))
        self.a, self.b = self.sides

    def directions(self) -> list[tuple[str, Side, Side]]:
        """A label, one side and the other."""
        return [("first to second", self.a, self.b), ("second to first", self.b, self.a)]

    def named_sides(self) -> list[tuple[str, Side]]:
        return [("first device", self.a), ("second device", self.b)]
