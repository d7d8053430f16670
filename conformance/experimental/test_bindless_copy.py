"""Bindless image memory keeps its pixels, and a copy moves just the region that it is given."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from conformance.experimental.bindless import COPY, GATHERABLE, SHAPES, Images, Pixels
from conformance.support.images import CHANNEL_TYPES, FLOATS, WORDS, Format
from conformance.support.ordering import status
from fixtures import OUT, POISON, check, checks, needs, variation
from fixtures.repeatable import THE_ANSWER

ALLOCATE, FREE = "urBindlessImagesImageAllocateExp", "urBindlessImagesImageFreeExp"
MEMORY_SUPPORT = "urBindlessImagesGetImageMemoryHandleTypeSupportExp"
FORMATS = [Format(*each) for each in itertools.product(("R", "RG", "RGBA"), CHANNEL_TYPES)]


@checks(ALLOCATE, says=["pImageFormat: [in]", "pImageDesc: [in]", "phImageMem: [out]"])
@checks(FREE, COPY)
@pytest.mark.parametrize("shape", [*SHAPES.values(), GATHERABLE], ids=[*SHAPES, "gather"])
def test_images_keep_their_own_pixels(memory, shape):
    images = Images(memory)
    made = [images.allocate(shape, WORDS, shape.data(WORDS, seed)) for seed in range(3)]
    for seed, image in enumerate(made):
        images.expect(image, shape.data(WORDS, seed), "the image does not hold what was copied to it")


@checks(MEMORY_SUPPORT, says="pSupportedRet: [out]")
@checks(ALLOCATE)
@pytest.mark.parametrize("name", SHAPES)
def test_every_supported_format_can_be_allocated(ur, memory, name):
    images, shape = Images(memory), SHAPES[name]
    needs(shape.capability)
    supported = [
        form
        for form in FORMATS
        if ur.call(MEMORY_SUPPORT, *images.where, shape.description(), form.struct, "OPAQUE_HANDLE")
    ]
    check(supported, "the device claims this type of image, and supports it in no format")
    for form in supported:
        with variation(f"{form.order} {form.channel}"):
            data = shape.data(form)
            images.expect(images.allocate(shape, form, data), data, "the pixels came back changed")


@checks("urBindlessImagesImageGetInfoExp", enumerator="FORMAT")
@pytest.mark.parametrize("channel_type", CHANNEL_TYPES)
def test_image_reports_its_format(ur, context, memory, channel_type):
    image = Images(memory).allocate(SHAPES["plane"], Format("RG", channel_type))
    reported = ur.query("urBindlessImagesImageGetInfoExp", "FORMAT", context, image.handle)
    check.equal(reported, image.form.struct, "the image reports another format than it was given", THE_ANSWER)


class Side:
    """One end of a copy, with a model of all its bytes."""

    def __init__(self, images, kind, shape, form, seed):
        self._images, self._rows = images, None
        self.data = shape.data(form, seed)
        if kind == "image":
            self.pixels = images.allocate(shape, form, self.data)
            return
        # Each side has a pitch of its own, which is no row's length.
        alignment = images.ur.info(images.memory.device, "IMAGE_PITCH_ALIGN_EXP") or 1
        self._pitch = (shape.width * form.pixel // alignment + seed) * alignment
        rows, memory = self._padded(), images.memory
        self._rows = memory.host(rows) if kind == "host" else memory.usm("device", rows)
        self.pixels = Pixels(self._rows, shape, form, self._pitch, on_host=kind == "host")

    def _padded(self):
        rows = self.data.view(np.uint8).reshape(*self.data.shape[:2], -1)
        return np.pad(rows, ((0, 0), (0, 0), (0, self._pitch - rows.shape[2])), constant_values=POISON)

    def expect(self, symptom):
        if self._rows is None:
            return self._images.expect(self.pixels, self.data, symptom)
        return self._rows.expect(self._padded(), symptom)


def regions(source, target):
    """(name, extent, source offset, target offset), with no two numbers alike where there is room."""

    def fitted(place, absent):
        return tuple(n if size > 1 else absent for n, size in zip(place, source.extent, strict=True))

    yield "inside", fitted((4, 3, 2), 1), fitted((3, 1, 2), 0), fitted((1, 4, 3), 0)
    yield "last pixel", (1, 1, 1), tuple(n - 1 for n in source.extent), tuple(n - 1 for n in target.extent)
    yield "whole source", source.extent, (0, 0, 0), (0, 0, 0)


def window(offset, extent):
    return tuple(slice(start, start + count) for start, count in zip(offset, extent, strict=True))[::-1]


def routes():
    for name in SHAPES:
        kinds = ["host", "image"] + ["usm"] * (name in ("line", "plane"))
        for source, target in itertools.product(kinds, repeat=2):
            if "usm" in kinds or "image" in (source, target):
                yield pytest.param(name, source, target, id=f"{name}-{source}_to_{target}")


@checks(COPY, says=["pCopyRegion: [in]", "imageCopyFlags: [in]", "imageCopyInputTypes: [in]"])
@checks(COPY, says=["pSrc: [in]", "pDst: [in]", "pSrcImageDesc: [in]", "pDstImageDesc: [in]"])
@pytest.mark.parametrize(("name", "source_kind", "target_kind"), routes())
def test_copy_moves_just_its_region(ur, queue, memory, name, source_kind, target_kind):
    images, shape = Images(memory), SHAPES[name]
    if "usm" in (source_kind, target_kind):
        needs(
            "BINDLESS_IMAGES_1D_USM_SUPPORT_EXP" if name == "line" else "BINDLESS_IMAGES_2D_USM_SUPPORT_EXP"
        )
    larger = replace(shape, width=shape.width + 3, height=shape.height + 3 * (shape.height > 1))
    for form in (Format("R", "UNSIGNED_INT8"), FLOATS):
        for label, extent, start, to in regions(shape, larger):
            with variation(f"{label}, {form.pixel}-byte pixels"):
                source = Side(images, source_kind, shape, form, 1)
                target = Side(images, target_kind, larger, form, 2)

                images.copy(queue, source.pixels, target.pixels, extent, start, to)
                ur.urQueueFinish(queue)

                target.data[window(to, extent)] = source.data[window(start, extent)]
                target.expect("the target has wrong bytes")
                source.expect("the source changed")


@checks(COPY, says=["phEventWaitList: [in]", "phEvent: [out]"])
@pytest.mark.parametrize("route", ["upload", "download", "on_device"])
def test_copy_waits_for_each_event_of_its_list(ur, context, device, queue, memory, hold, route):
    images, shape = Images(memory), SHAPES["plane"]
    data, stale = shape.data(WORDS), shape.data(WORDS, 2)

    def pinned(contents):
        return Pixels(memory.usm("host", contents), shape, WORDS, shape.width * WORDS.pixel, on_host=True)

    origin, result = pinned(data), pinned(stale)
    first, second = (images.allocate(shape, WORDS, stale) for _ in range(2))
    chain = [(origin, first), (first, second), (second, result)]
    position = ["upload", "on_device", "download"].index(route)
    other = ur.urQueueCreate(context, device)
    done = ur.urEnqueueEventsWait(other, phEvent=OUT)
    ur.urQueueFinish(other)

    # A copy may block until it has run, so the hold is short.
    held = hold(patience=0.1)
    produced = ur.urEnqueueEventsWait(other, phEventWaitList=[held], phEvent=OUT)
    for step in chain[:position]:
        produced = images.copy(other, *step, phEvent=OUT)
    ur.urQueueFlush(other)
    event = images.copy(queue, *chain[position], phEventWaitList=[done, produced, done], phEvent=OUT)
    held.settle(queue)
    held.check(status(ur, event) != "COMPLETE", "the command completed before its dependency")
    held.let_go()
    ur.urEventWait(phEventWaitList=[event])

    symptom = "the copy did not see what its dependency wrote"
    if route == "download":
        result.handle.expect(data, symptom)
    else:
        images.expect(chain[position][1], data, symptom)


@checks("urUSMPitchedAllocExp", says=["widthInBytes: [in]", "height: [in]", "pResultPitch: [out]"])
def test_pitched_rows_are_aligned_and_apart(ur, device, memory):
    images = Images(memory)
    needs("BINDLESS_IMAGES_2D_USM_SUPPORT_EXP")
    alignment = ur.info(device, "IMAGE_PITCH_ALIGN_EXP") or 1
    made = []
    for form, width in itertools.product((Format("R", "UNSIGNED_INT8"), WORDS, FLOATS), (1, 129, 1025)):
        shape = replace(SHAPES["plane"], width=width)
        rows = images.pitched(shape, form)
        check(rows.pitch % alignment == 0, "the pitch is no multiple of IMAGE_PITCH_ALIGN_EXP", rows.pitch)
        made.append((rows, shape.data(form, len(made))))
        images.write(*made[-1])
    for rows, data in made:
        images.expect(rows, data, "a pitched allocation lost its pixels")
