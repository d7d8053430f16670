"""The `objects` fixture."""

from functools import cached_property

import pytest

from conformance.support.objects import Objects
from fixtures import Handle
from fixtures.backends.base import Backend
from fixtures.kernels import Kernels
from fixtures.memory import Memory


class CaseObjects(Objects):
    """Its context, queue, memory and kernels are the fixtures of those names."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._fixture = request.getfixturevalue
        super().__init__(self._fixture("ur"), self._fixture("device"))

    @cached_property
    def context(self) -> Handle:
        context: Handle = self._fixture("context")
        return context

    @cached_property
    def queue(self) -> Handle:
        queue: Handle = self._fixture("queue")
        return queue

    @cached_property
    def memory(self) -> Memory:
        memory: Memory = self._fixture("memory")
        return memory

    @cached_property
    def kernels(self) -> Kernels:
        kernels: Kernels = self._fixture("kernels")
        return kernels

    @cached_property
    def native(self) -> Backend:
        native: Backend = self._fixture("native")
        return native

    def devices(self) -> list[Handle]:
        """All of the platform's, whether or not the run has them."""
        return self.ur.fetch("urDeviceGet", hPlatform=self.platform, DeviceType="ALL")


@pytest.fixture
def objects(request: pytest.FixtureRequest) -> CaseObjects:
    return CaseObjects(request)
