"""Image formats and types, and images with a model of their bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from conformance.support.geometry import Triple
from fixtures import Bytes, Handle, needs, unsupported
from fixtures.memory import Memory

#: The channel types that every adapter must support with RGBA.
CHANNEL_TYPES: dict[str, type[np.generic]] = {
    "UNORM_INT8": np.uint8,
    "UNORM_INT16": np.uint16,
    "SNORM_INT8": np.int8,
    "SNORM_INT16": np.int16,
    "SIGNED_INT8": np.int8,
    "SIGNED_INT16": np.int16,
    "SIGNED_INT32": np.int32,
    "UNSIGNED_INT8": np.uint8,
    "UNSIGNED_INT16": np.uint16,
    "UNSIGNED_INT32": np.uint32,
    "HALF_FLOAT": np.float16,
    "FLOAT": np.float32,
}
#: The channel orders whose name spells out what a pixel stores.
ORDERS = ["RGBA", "BGRA", "ARGB", "ABGR", "R", "A", "RG", "RA"]
#: What the others store, as in OpenCL. The header does not say whether an X takes room.
OTHER_ORDERS = {
    "RGB": "RGB",
    "INTENSITY": "I",
    "LUMINANCE": "L",
    "SRGBA": "RGBA",
    "RX": "RX",
    "RGX": "RGX",
    "RGBX": "RGBX",
}
ALL_ORDERS = [*ORDERS, *OTHER_ORDERS]
#: The channel types that hold red, green and blue in one number.
PACKED_TYPES: dict[str, type[np.generic]] = {
    "UNORM_SHORT_565": np.uint16,
    "UNORM_SHORT_555": np.uint16,
    "INT_101010": np.uint32,
}
#: The description's members for x, y and z. An array's layer is the coordinate after the image's own.
AXES = {
    "IMAGE1D": ("width",),
    "IMAGE2D": ("width", "height"),
    "IMAGE3D": ("width", "height", "depth"),
    "IMAGE1D_ARRAY": ("width", "arraySize"),
    "IMAGE2D_ARRAY": ("width", "height", "arraySize"),
}
SMALL_IMAGE: dict[str, Any] = {"type": "IMAGE2D", "width": 12, "height": 5}


@dataclass(frozen=True)
class Format:
    order: str = "RGBA"
    channel: str = "UNSIGNED_INT8"

    @property
    def struct(self) -> dict[str, str]:
        """As a `ur_image_format_t`."""
        return {"channelOrder": self.order, "channelType": self.channel}

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype((CHANNEL_TYPES | PACKED_TYPES)[self.channel])

    @property
    def channels(self) -> int:
        """How many numbers of `dtype` a pixel has."""
        return 1 if self.channel in PACKED_TYPES else len(OTHER_ORDERS.get(self.order, self.order))

    @property
    def has_known_size(self) -> bool:
        return "X" not in self.order

    @property
    def pixel(self) -> int:
        """Its size in bytes."""
        return self.channels * self.dtype.itemsize


BYTES, WORDS, FLOATS = Format(), Format("R", "UNSIGNED_INT32"), Format("RGBA", "FLOAT")


def formats_of(order: str) -> list[Format]:
    """The order with each channel type that has a meaning for it."""
    if order == "SRGBA":
        return [Format(order, "UNORM_INT8")]
    packed = PACKED_TYPES if order in ("RGB", "RGBX") else {}
    return [Format(order, channel) for channel in (*CHANNEL_TYPES, *packed)]


def cut(kind: str, coordinates: Sequence[int], rest: int) -> Triple:
    """The coordinates that this type of image has, with `rest` for the others."""
    x, y, z = (*coordinates[: len(AXES[kind])], rest, rest)[:3]
    return x, y, z


class Image:
    """`model` is indexed by z, y and the byte in the row."""

    def __init__(
        self,
        memory: Memory,
        kind: str,
        extent: Sequence[int],
        format_: Format = BYTES,
        flags: str = "READ_WRITE",
        host: Any = None,
        **pitches: int,
    ) -> None:
        needs("IMAGE_SUPPORT")
        self._ur, self._memory, self.kind, self.pixel = memory.ur, memory, kind, format_.pixel
        self.extent = cut(kind, extent, 1)
        if "ARRAY" in kind and not self._ur.info(memory.device, "IMAGE_MAX_ARRAY_SIZE"):
            unsupported("IMAGE_MAX_ARRAY_SIZE", "the device has no image arrays")
        sizes = {"height": 1, "depth": 1, **dict(zip(AXES[kind], extent, strict=False))}
        description = {"type": kind, **sizes, **pitches}
        self.handle: Handle = self._ur.urMemImageCreate(
            memory.context, flags, format_.struct, description, host
        )
        self.model: Bytes = np.zeros(self.in_bytes(self.extent)[::-1], np.uint8)

    def in_bytes(self, triple: Triple) -> Triple:
        return triple[0] * self.pixel, triple[1], triple[2]

    def box(self, origin: Triple, region: Triple) -> Bytes:
        """The model's view of a region."""
        spans = zip(self.in_bytes(origin), self.in_bytes(region), strict=True)
        return self.model[tuple(slice(start, start + size) for start, size in spans)[::-1]]

    def write(self, data: np.ndarray[Any, Any]) -> Self:
        self.model[...] = data.view(np.uint8).reshape(self.model.shape)
        host = self._memory.host(data)
        self._ur.urEnqueueMemImageWrite(
            self._memory.queue, self.handle, True, (0, 0, 0), self.extent, 0, 0, host
        )
        self._ur.urQueueFinish(self._memory.queue)
        return self

    def expect(self, symptom: str) -> None:
        """The whole image agrees with the model."""
        host = self._memory.host(self.model.size)
        self._ur.urEnqueueMemImageRead(
            self._memory.queue, self.handle, True, (0, 0, 0), self.extent, 0, 0, host
        )
        host.expect(self.model, symptom)
