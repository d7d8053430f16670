"""Every `[bounds(offset, extent)]` tag: the last access that fits, and the first that does not.

These test the bounds-checking layer. The memory ends a little short of a multiple of 256 bytes and is overrun
by 8 at most, so an access that is wrongly let through lands in the allocator's padding.
"""

import re

import pytest

from conformance.arguments import objects
from conformance.arguments.call import Call
from conformance.arguments.caller import Caller
from conformance.arguments.recipes import result_of
from conformance.arguments.refusal import call_to_break, expect_refusal
from conformance.support.images import BYTES
from conformance.support.unclear import unchecked_argument
from fixtures import UrError, checks, current_spec, goes_without, skip, validation, variation
from fixtures.features import earned
from fixtures.state import running

pytestmark = validation

LIMIT = 240
TAG = re.compile(r"\[bounds\((\w+), *([^)]*)\)\]")

small_buffer = result_of("urMemBufferCreate", size=LIMIT)
small_part = result_of(
    "urMemBufferPartition", hBuffer=result_of("urMemBufferCreate"), pRegion={"origin": 0, "size": LIMIT}
)


def bounded(function, parameter):
    offset, extent = TAG.search(parameter.doc).groups()
    subject = extent if offset == "0" else offset
    prose = [
        condition.text
        for condition in function.conditions
        if subject in condition.text and re.search("out-of-bounds|allocation size", condition.text)
    ]
    mark = checks(function.name, says=[f"{parameter.name}: {parameter.doc}", *prose])
    return pytest.param(
        function.name, parameter, offset, extent, id=f"{function.name}-{parameter.name}", marks=mark
    )


tags = [
    bounded(function, parameter)
    for function in current_spec().functions.values()
    for parameter in function.parameters
    if TAG.search(parameter.doc)
]
pitched = [tag for tag in tags if tag.values[0].endswith("Rect")]
of_images = [tag for tag in tags if "Image" in tag.values[1].name]


def box(offset, origin, region):
    return {offset: origin, "region": region}


def packed(call, offset, origin, region):
    """A box of bytes with no gaps but those that its origin leaves."""
    row = origin[0] + region[0]
    pitches = {name: row for name in call.arguments if name.endswith("RowPitch")}
    pitches |= {name: row * (origin[1] + region[1]) for name in call.arguments if name.endswith("SlicePitch")}
    return box(offset, origin, region) | pitches


def accesses(call, parameter, offset, extent, over):
    """Changes that make the call end at the limit if `over` is 0, and just past it if `over` is 1."""
    if "Image" in parameter.name:
        width, height = objects.IMAGE_WIDTH, objects.IMAGE_HEIGHT
        yield box(offset, (width - 1 + over, 0, 0), (1, 1, 1))
        yield box(offset, (1, 0, 0), (width - 1 + over, 1, 1))
        yield box(offset, (0, height - 1 + over, 0), (1, 1, 1))
        yield box(offset, (0, 1, 0), (1, height - 1 + over, 1))
    elif extent == "region":
        rows = LIMIT // 4 + over
        yield packed(call, offset, (0, 0, 0), (LIMIT + over, 1, 1))
        yield packed(call, offset, (0, 0, 0), (4, rows, 1))
        yield packed(call, offset, (0, 0, 0), (4, 1, rows))
        yield packed(call, offset, (LIMIT - 4 + over, 0, 0), (4, 1, 1))
        yield packed(call, offset, (0, rows - 1, 0), (4, 1, 1))
        yield packed(call, offset, (0, 0, rows - 1), (4, 1, 1))
    else:
        step = over * call.arguments.get("patternSize", 1)
        length, _, rows = extent.partition(" * ")
        yield {length: LIMIT // 2 + step, rows: 2} if rows else {length: LIMIT + step}
        if offset != "0":
            yield {offset: LIMIT - 4 + step, length: 4}
            yield {offset: LIMIT // 2, length: LIMIT // 2 + step}


def small_call(caller, name, parameter, buffer=small_buffer, images=()):
    """The valid call on memory of `LIMIT` bytes, or on these images, or on its usual ones."""
    if not any(layer.endswith(("BOUNDS_CHECKING", "FULL_VALIDATION")) for layer in running().case.layers):
        skip("needs the bounds-checking layer")
    small = dict(images)
    if parameter.depth:
        allocate = "urUSMSharedAlloc" if re.search("Prefetch|Advise", name) else "urUSMDeviceAlloc"
        small[parameter.name] = result_of(allocate, size=LIMIT)
        asked = {"pMem": small[parameter.name], "propName": "SIZE"}
        if caller.perform("urUSMGetMemAllocInfo", asked)["pPropValue"] != LIMIT:
            goes_without("an allocation is larger than was asked for")
            skip("the adapter rounds the allocation up, so the layer cannot know where it ends")
    elif "Image" not in parameter.name:
        small[parameter.name] = buffer
    call = call_to_break(caller, name, small)
    for reason in caller.placeholders.values():
        raise reason  # the layer asks the adapter for the size
    return call


def described(changes):
    return ", ".join(f"{name} {value}" for name, value in changes.items())


def check_fits(caller, call, changes):
    with variation(f"fits: {described(changes)}"):
        try:
            caller.run(Call(call.function, call.arguments | changes))
        except UrError as error:
            if not earned(error):
                raise
            running().case.layer_only = True


def check_exceeds(caller, call, changes):
    with variation(f"does not fit: {described(changes)}"):
        expect_refusal(caller.ur, call.function.name, call.arguments | changes, "INVALID_SIZE")


@pytest.mark.parametrize(("name", "parameter", "offset", "extent"), tags)
def test_limit(ur, name, parameter, offset, extent):
    with Caller(ur) as caller:
        call = small_call(caller, name, parameter)
        for changes in accesses(call, parameter, offset, extent, over=0):
            check_fits(caller, call, changes)
        for changes in accesses(call, parameter, offset, extent, over=1):
            check_exceeds(caller, call, changes)


@pytest.mark.parametrize(("name", "parameter", "offset", "extent"), pitched)
@unchecked_argument("* expected INVALID_SIZE (does not fit: *")
def test_limit_reached_by_a_pitch(ur, name, parameter, offset, extent):
    """The buffer is part of a larger one, since layers are known to let these through."""
    side = offset.removesuffix("Origin")

    def far_apart(distance):
        """Two rows, then two slices, of one byte each."""
        for region, row in (((1, 2, 1), distance), ((1, 1, 2), 1)):
            pitches = {f"{side}RowPitch": row, f"{side}SlicePitch": distance * region[1]}
            yield packed(call, offset, (0, 0, 0), region) | pitches

    with Caller(ur) as caller:
        if caller.perform("urMemGetInfo", {"hMemory": small_part, "propName": "SIZE"})["pPropValue"] != LIMIT:
            skip("the adapter gives a sub-buffer another size, so the layer cannot know where it ends")
        call = small_call(caller, name, parameter, small_part)
        for changes in far_apart(LIMIT - 1):
            check_fits(caller, call, changes)
        for changes in far_apart(LIMIT):
            check_exceeds(caller, call, changes)


@pytest.mark.parametrize("extents", [(16,), (16, 8, 4)], ids=["1d", "3d"])
@pytest.mark.parametrize(("name", "parameter", "offset", "extent"), of_images)
def test_limit_of_each_dimension_of_an_image(ur, name, parameter, offset, extent, extents):
    """`test_limit` has two dimensions. The other image of a copy is larger, so only this one is exceeded."""

    def image(spare):
        sides = dict(zip(("width", "height", "depth"), (side + spare for side in extents), strict=False))
        description = {"type": f"IMAGE{len(extents)}D", "height": 1, "depth": 1, **sides}
        return result_of("urMemImageCreate", pImageFormat=BYTES.struct, pImageDesc=description)

    def along(axis, start, length):
        origin, region = [0, 0, 0], [1, 1, 1]
        origin[axis], region[axis] = start, length
        return box(offset, tuple(origin), tuple(region))

    images = dict.fromkeys(["hImageSrc", "hImageDst"] if "Copy" in name else [], image(1))
    with Caller(ur) as caller:
        call = small_call(caller, name, parameter, images=images | {parameter.name: image(0)})
        for judge, over in ((check_fits, 0), (check_exceeds, 1)):
            for axis, side in enumerate(extents):
                judge(caller, call, along(axis, side - 1 + over, 1))
                judge(caller, call, along(axis, 1, side - 1 + over))
