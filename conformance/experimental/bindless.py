"""Bindless images for tests. Their contents are numpy arrays of (layer, row, pixel, channel)."""

from dataclasses import dataclass

import numpy as np

from conformance.support.images import Format
from fixtures import check, needs, pattern
from fixtures.repeatable import in_place

COPY = "urBindlessImagesImageCopyExp"
#: The `Way` of bindless.kernel, in its order.
WAYS = [
    *("line", "plane", "volume", "lines", "planes", "cube"),
    *("gather", "level", "slope", "integers", "fetch_line", "fetch_plane", "fetch_volume"),
]


@dataclass(frozen=True)
class Shape:
    type: str
    width: int
    height: int = 1
    layers: int = 1
    capability: str = "BINDLESS_IMAGES_SUPPORT_EXP"

    @property
    def extent(self):
        return self.width, self.height, self.layers

    @property
    def copied_as(self):
        """The header has a copy refuse the gather type, whose pixels lie like those of any plane."""
        return {"type": "IMAGE2D"} if self.type == "IMAGE_GATHER_EXP" else {}

    def description(self, **more):
        """Dimensions that the type lacks are zero."""
        described = {"type": self.type, "width": self.width, "numMipLevel": 1}
        if "1D" not in self.type:
            described["height"] = self.height
        if self.layers > 1:
            described["depth" if self.type == "IMAGE3D" else "arraySize"] = self.layers
        return described | more

    def data(self, form, seed=1):
        """Arbitrary bytes; for floats, whole numbers that a filter can mix exactly."""
        count = self.width * self.height * self.layers
        dtype = form.dtype
        if "FLOAT" in form.channel:
            values = pattern(count * form.channels, seed).astype(dtype)
        else:
            values = pattern(count * form.pixel, seed).view(dtype).copy()
        return values.reshape(*reversed(self.extent), form.channels)


SHAPES = {
    "line": Shape("IMAGE1D", 37),
    "plane": Shape("IMAGE2D", 13, 7),
    "volume": Shape("IMAGE3D", 9, 7, 5),
    "lines": Shape("IMAGE1D_ARRAY", 13, 1, 5, "IMAGE_ARRAY_SUPPORT_EXP"),
    "planes": Shape("IMAGE2D_ARRAY", 9, 7, 5, "IMAGE_ARRAY_SUPPORT_EXP"),
    "cube": Shape("IMAGE_CUBEMAP_EXP", 8, 8, 6, "CUBEMAP_SUPPORT_EXP"),
}
GATHERABLE = Shape("IMAGE_GATHER_EXP", 13, 7, 1, "BINDLESS_IMAGES_GATHER_SUPPORT_EXP")


@dataclass
class Pixels:
    """One side of a copy: image memory if it has no pitch, and otherwise rows at an address."""

    handle: int
    shape: Shape
    form: Format
    pitch: int = 0
    on_host: bool = False
    levels: int = 1
    #: Chained to its description.
    more: object = None

    @property
    def description(self):
        slice_pitch = self.pitch * self.shape.height if self.shape.layers > 1 else 0
        pitches = {"rowPitch": self.pitch, "slicePitch": slice_pitch}
        return self.shape.description(**pitches, numMipLevel=self.levels, pNext=self.more)

    def in_bytes(self, place):
        """An offset or a region counts bytes along a row."""
        return place[0] * self.form.pixel, place[1], place[2]


class Images:
    """Makes images in the context of `memory`, and gives them back at teardown."""

    def __init__(self, memory):
        needs("BINDLESS_IMAGES_SUPPORT_EXP")
        self.ur, self.memory, self.where = memory.ur, memory, (memory.context, memory.device)

    def allocate(self, shape, form, data=None, levels=1):
        needs(shape.capability)
        ur, description = self.ur, shape.description(numMipLevel=levels)
        handle = ur.urBindlessImagesImageAllocateExp(*self.where, form.struct, description)
        free = "urBindlessImagesMipmapFreeExp" if levels > 1 else "urBindlessImagesImageFreeExp"
        ur.defer(ur.call, free, *self.where, handle)
        image = Pixels(handle, shape, form, levels=levels)
        if data is not None:
            self.write(image, data)
        return image

    def pitched(self, shape, form):
        address, pitch = self.ur.urUSMPitchedAllocExp(
            *self.where, None, None, shape.width * form.pixel, shape.height, form.pixel
        )
        assert pitch >= shape.width * form.pixel, "the pitch is less than a row"
        return Pixels(address, shape, form, pitch)

    def on_host(self, shape, form, data=None):
        row = shape.width * form.pixel
        host = self.memory.host(row * shape.height * shape.layers if data is None else data)
        return Pixels(host, shape, form, row, on_host=True)

    def copy(self, queue, source, target, extent=None, start=(0, 0, 0), to=(0, 0, 0), **more):
        sides = source, target
        region = {
            "srcOffset": source.in_bytes(start),
            "dstOffset": target.in_bytes(to),
            "copyExtent": source.in_bytes(extent or source.shape.extent),
        }
        return self.ur.call(
            COPY,
            queue,
            *(side.handle for side in sides),
            *(side.description | side.shape.copied_as for side in sides),
            *(side.form.struct for side in sides),
            region,
            "_TO_".join("HOST" if side.on_host else "DEVICE" for side in sides),
            "_TO_".join("MEM" if side.pitch else "IMAGE" for side in sides),
            **more,
        )

    def write(self, image, data):
        self.copy(self.memory.queue, self.on_host(image.shape, image.form, data), image)
        self.ur.urQueueFinish(self.memory.queue)

    def expect(self, image, data, symptom):
        host = self.on_host(image.shape, image.form)
        self.copy(self.memory.queue, image, host)
        self.ur.urQueueFinish(self.memory.queue)
        return host.handle.expect(data, symptom)

    def unsampled(self, image):
        return self._handle("Unsampled", image)

    def sampled(self, image, normalized=False, addressing="CLAMP_TO_EDGE", filtering="NEAREST", more=None):
        sampler = {"normalizedCoords": normalized, "addressingMode": addressing, "filterMode": filtering}
        return self._handle("Sampled", image, sampler | {"pNext": more})

    def _handle(self, kind, image, *sampler):
        handle = self.create_handle(kind, image, *sampler)
        self.ur.defer(self.destroy_handle, kind, handle)
        return handle

    def create_handle(self, kind, image, *sampler):
        """`kind` is "Sampled" or "Unsampled". Teardown does not destroy this one."""
        described = int(image.handle), image.form.struct, image.description
        return self.ur.call(f"urBindlessImages{kind}ImageCreateExp", *self.where, *described, *sampler)

    def destroy_handle(self, kind, handle):
        self.ur.call(f"urBindlessImages{kind}ImageHandleDestroyExp", *self.where, handle)

    def run(self, kernel, size, handle, way, data):
        """Launch a kernel of bindless.kernel over `data`, and give the memory that it worked on."""
        worked_on = self.memory.usm("device", data)
        arguments = [np.uint64(handle), np.uint32(WAYS.index(way)), worked_on]
        self.ur.launch(self.memory.queue, kernel, size, arguments)
        self.ur.urQueueFinish(self.memory.queue)
        return worked_on

    def sample(self, kernels, handle, way, points):
        """The four channels at each point, which has up to four coordinates."""
        padded = np.zeros((len(points), 4), np.float32)
        padded[:, : len(points[0])] = points
        found = self.run(kernels("bindless.sample"), len(points), handle, way, padded)
        return found.read(np.float32).reshape(-1, 4)


def centres(shape):
    """The middle of each pixel, in the order of the data."""
    return np.indices(shape.extent[::-1]).reshape(3, -1).T[:, ::-1] + 0.5


def expect_near(found, expected, symptom, tolerance=0.01):
    """Filters work in fixed point, so a mixture is not exact."""
    expected = np.reshape(expected, found.shape)
    wrong = np.flatnonzero(~(np.abs(found - expected) <= tolerance).all(axis=1))
    observed = [(int(i), found[i].tolist(), expected[i].tolist()) for i in wrong[:3]]
    is_exact = wrong.size and np.array_equal(expected, np.round(expected))  # C compares bytes
    again = in_place(found[wrong[0]], expected[wrong[0]]) if is_exact else None
    return check(not wrong.size, symptom, observed, again)
