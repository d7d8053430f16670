"""Image formats and types, and images with a model of their bytes."""

from dataclasses import dataclass

import numpy as np

from fixtures import needs

#: The channel types that every adapter must support with RGBA.
CHANNEL_TYPES = {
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
#: The description's members for x, y and z. An array's layer is the coordinate after the image's own.
AXES = {
    "IMAGE1D": ("width",),
    "IMAGE2D": ("width", "height"),
    "IMAGE3D": ("width", "height", "depth"),
    "IMAGE1D_ARRAY": ("width", "arraySize"),
    "IMAGE2D_ARRAY": ("width", "height", "arraySize"),
}


@dataclass(frozen=True)
class Format:
    order: str = "RGBA"
    channel: str = "UNSIGNED_INT8"

    @property
    def dtype(self):
        return np.dtype(CHANNEL_TYPES[self.channel])

    @property
    def pixel(self):
        return len(self.order) * self.dtype.itemsize


BYTES = Format()


def cut(kind, triple, rest):
    """The coordinates that this type of image has, with `rest` for the others."""
    count = len(AXES[kind])
    return (*triple[:count], *[rest] * (3 - count))


class Image:
    """`model` is indexed by z, y and the byte in the row."""

    def __init__(self, memory, kind, extent, format_=BYTES, flags="READ_WRITE", host=None, **pitches):
        needs("IMAGE_SUPPORT")
        self._ur, self._memory, self.kind, self.pixel = memory.ur, memory, kind, format_.pixel
        self.extent = cut(kind, extent, 1)
        sizes = {"height": 1, "depth": 1, **dict(zip(AXES[kind], extent, strict=False))}
        self.handle = self._ur.urMemImageCreate(
            memory.context,
            flags,
            {"channelOrder": format_.order, "channelType": format_.channel},
            {"type": kind, **sizes, **pitches},
            host,
        )
        self.model = np.zeros(self.in_bytes(self.extent)[::-1], np.uint8)

    def in_bytes(self, triple):
        return (triple[0] * self.pixel, *triple[1:])

    def box(self, origin, region):
        """The model's view of a region."""
        spans = zip(self.in_bytes(origin), self.in_bytes(region), strict=True)
        return self.model[tuple(slice(start, start + size) for start, size in spans)[::-1]]

    def write(self, data):
        self.model[...] = data.view(np.uint8).reshape(self.model.shape)
        host = self._memory.host(data)
        self._ur.urEnqueueMemImageWrite(
            self._memory.queue, self.handle, True, (0, 0, 0), self.extent, 0, 0, host
        )
        self._ur.urQueueFinish(self._memory.queue)
        return self

    def expect(self, symptom):
        """The whole image agrees with the model."""
        host = self._memory.host(self.model.size)
        self._ur.urEnqueueMemImageRead(
            self._memory.queue, self.handle, True, (0, 0, 0), self.extent, 0, 0, host
        )
        host.expect(self.model, symptom)
