"""Reserved addresses, physical memory, and the mappings between them."""

from typing import Any

from conformance.support.usm import expect_at, store
from fixtures import Bytes, Handle, Ur, pattern
from fixtures.memory import Memory

GRANULARITY = "urVirtualMemGranularityGetInfo"


def granularity(ur: Ur, context: Handle, device: Handle | None, name: str = "MINIMUM", size: int = 1) -> int:
    answer: int = ur.query(GRANULARITY, name, context, device, allocationSize=size)
    return answer


class AddressSpace:
    """Works in pages of the minimum granularity, and unmaps at teardown whatever is still mapped."""

    def __init__(self, memory: Memory) -> None:
        self.ur, self._memory, self._context = memory.ur, memory, memory.context
        self.page = granularity(self.ur, memory.context, memory.device)
        assert 0 < self.page <= 1 << 26, "the minimum granularity is absurd"
        self._mapped: dict[int, int] = {}

    def reserve(self, pages: int, start: int | None = None) -> int:
        address: int = self.ur.urVirtualMemReserve(self._context, start, pages * self.page)
        assert address, "urVirtualMemReserve gave a null pointer"
        return address

    def physical(self, pages: int, properties: dict[str, Any] | None = None) -> Handle:
        device, size = self._memory.device, pages * self.page
        physical: Handle = self.ur.urPhysicalMemCreate(self._context, device, size, properties)
        return physical

    def map(
        self, address: int, pages: int, physical: Handle, first: int = 0, access: str = "READ_WRITE"
    ) -> int:
        self.ur.urVirtualMemMap(
            self._context, address, pages * self.page, physical, first * self.page, access
        )
        self._mapped[address] = pages * self.page
        self.ur.defer(self.unmap, address)
        return address

    def mapped(self, pages: int, physical: Handle, **how: Any) -> int:
        return self.map(self.reserve(pages), pages, physical, **how)

    def unmap(self, address: int) -> None:
        if size := self._mapped.pop(address, 0):
            self.ur.urVirtualMemUnmap(self._context, address, size)

    def set_access(self, address: int, access: str) -> None:
        self.ur.urVirtualMemSetAccess(self._context, address, self.page, access)

    def access(self, address: int) -> Any:
        return self.ur.query("urVirtualMemGetInfo", "ACCESS_MODE", self._context, address, self.page)

    def data(self, pages: int, seed: int = 1) -> Bytes:
        return pattern(pages * self.page, seed)

    def write(self, address: int, data: Bytes) -> None:
        store(self._memory, address, data)

    def expect(self, address: int, data: Bytes, symptom: str) -> None:
        expect_at(self._memory, address, data, symptom)
