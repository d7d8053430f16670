"""Asks a Level Zero driver about images, with no UR between.

`python -m tests.level_zero_images NAME` prints the answers of the function NAME as JSON. It is a program
of its own because the environment picks the driver.
"""

import itertools
import json
import sys

from cffi import FFI

from fixtures.sources import source

ABI = """
typedef struct { uint32_t stype; void *next; uint32_t words[8]; } desc;
typedef struct {
    uint32_t stype; void *next; uint32_t flags, type, format[6]; uint64_t width; uint32_t more[4];
} image_desc;
typedef struct {
    uint32_t stype; void *next; uint32_t sides[3]; uint64_t buffer; uint32_t counts[4];
} image_properties;
typedef struct { uint32_t stype; void *next; uint32_t format; size_t size; void *code[3]; } module_desc;
typedef struct { uint32_t stype; void *next; uint32_t flags; char *name; } kernel_desc;
"""
FUNCTIONS = """
Init DriverGet DeviceGet ContextCreate DeviceGetImageProperties ImageCreate ImageDestroy ImageViewCreateExp
SamplerCreate SamplerDestroy CommandListCreate CommandListCreateImmediate CommandListAppendImageCopyRegion
CommandListAppendImageCopyFromMemoryExt CommandListAppendImageCopyToMemoryExt ModuleCreate KernelCreate
KernelSetArgumentValue KernelSetGroupSize CommandListAppendLaunchKernel
"""
LINE, LINES, PLANE, PLANES, VOLUME, BUFFER = range(6)
BYTES_4, WORDS_4, BYTES_3 = 4, 8, 43
UINT, SINT, UNORM, SNORM, FLOAT = range(5)
R, G, B, A, ZERO, ONE = range(6)

ffi = FFI()
ffi.cdef(ABI + "".join(f"uint32_t ze{name}(uintptr_t, ...);" for name in FUNCTIONS.split()))


class Driver:
    def __init__(self):
        self._library = ffi.dlopen("libze_loader.so.1")
        self.must("Init", 1)
        driver = self.create("DriverGet", ffi.new("uint32_t *", 1))
        self.device = self.create("DeviceGet", driver, ffi.new("uint32_t *", 1))
        self.where = self.create("ContextCreate", driver, ffi.new("desc *", [0xD])), self.device

    def call(self, name, *arguments):
        first, *rest = (ffi.cast("uintptr_t", each) for each in arguments)
        return getattr(self._library, f"ze{name}")(first, *rest)

    def must(self, name, *arguments):
        result = self.call(name, *arguments)
        assert not result, f"ze{name} returned {result:#x}"

    def create(self, name, *arguments, after=()):
        handle = ffi.new("uintptr_t *")
        self.must(name, *arguments, handle, *after)
        return handle[0]

    def image(self, **description):
        return self.create("ImageCreate", *self.where, image_desc(**description))

    def try_image(self, **description):
        return self.call("ImageCreate", *self.where, image_desc(**description), ffi.new("uintptr_t *"))

    def synchronous_list(self):
        return self.create(
            "CommandListCreateImmediate", *self.where, ffi.new("desc *", [0xE, ffi.NULL, [0, 0, 0, 1]])
        )

    def kernel(self, file, name):
        code, text = ffi.from_buffer(source(file).spirv_file.read_bytes()), ffi.new("char[]", name.encode())
        described = ffi.new("module_desc *", [0x1B, ffi.NULL, 0, len(code), [code]])
        module = self.create("ModuleCreate", *self.where, described, after=[0])
        return self.create("KernelCreate", module, ffi.new("kernel_desc *", [0x1D, ffi.NULL, 0, text]))

    def pass_handle(self, kernel, index, handle):
        return self.call("KernelSetArgumentValue", kernel, index, 8, ffi.new("uintptr_t *", handle))

    def write(self, commands, image, data, pitch=0, part=0):
        arguments = image, ffi.from_buffer(data), part, pitch, 0, 0, 0, 0
        return self.call("CommandListAppendImageCopyFromMemoryExt", commands, *arguments)

    def read(self, commands, image, size):
        data = ffi.new("uint8_t[]", size)
        self.must("CommandListAppendImageCopyToMemoryExt", commands, data, image, 0, 0, 0, 0, 0, 0)
        return list(data)

    def copy(self, commands, to, from_, to_part, from_part):
        return self.call("CommandListAppendImageCopyRegion", commands, to, from_, to_part, from_part, 0, 0, 0)


def image_desc(kind=PLANE, layout=BYTES_4, type_=UINT, swizzle=(R, G, B, A), size=(8, 4, 2), chain=ffi.NULL):
    """The last of `size` is both the depth and the number of layers."""
    width, height, depth = size
    return ffi.new(
        "image_desc *", [0x13, chain, 0, kind, [layout, type_, *swizzle], width, [height, depth, depth]]
    )


def region(x, width, height=1):
    return ffi.new("uint32_t[]", [x, 0, 0, width, height, 1])


def answers(driver):
    """All that needs no command to run."""
    properties = ffi.new("image_properties *", [0xA])
    driver.must("DeviceGetImageProperties", driver.device, properties)
    found = {"limits": [*properties.sides, *properties.counts]}
    for kind in [*range(BUFFER), BUFFER + 1]:  # drivers refuse BUFFER itself with different codes
        found[f"type {kind}"] = driver.try_image(kind=kind)
    found["widest"] = driver.try_image(size=(properties.sides[1], 1, 1))
    found["unknown extension"] = driver.try_image(chain=ffi.new("desc *", [0xD]))

    kernel = driver.kernel("image_access", "load_f")
    for layout, type_ in itertools.product(range(WORDS_4 + 1), range(FLOAT + 1)):
        image = driver.image(layout=layout, type_=type_)
        found[f"argument of layout {layout}, type {type_}"] = driver.pass_handle(kernel, 1, image)

    for modes in itertools.product(range(6), range(3), range(2)):
        described = ffi.new("desc *", [0x1F, ffi.NULL, modes])
        found[f"sampler {modes}"] = driver.call(
            "SamplerCreate", *driver.where, described, ffi.new("uintptr_t *")
        )

    commands = driver.create("CommandListCreate", *driver.where, ffi.new("desc *", [0xF]))
    pair = driver.image(), driver.image()
    found["copy"] = driver.copy(commands, *pair, region(1, 3), region(2, 3))
    found["copy of unequal regions"] = driver.copy(commands, *pair, region(1, 3), region(2, 4))
    found["overlapping copy"] = driver.copy(commands, pair[0], pair[0], region(1, 3), region(2, 3))
    found["view"] = driver.call(
        "ImageViewCreateExp", *driver.where, image_desc(type_=UNORM), pair[0], ffi.new("uintptr_t *")
    )
    return found


def pixels(driver):
    """What no adapter's passing case shows."""
    commands, found = driver.synchronous_list(), {}
    triples = driver.image(layout=BYTES_3, size=(2, 2, 1))
    driver.write(commands, triples, bytes(range(16)), pitch=8)
    found["three channels"] = driver.read(commands, triples, 12)
    stored = driver.create("ImageViewCreateExp", *driver.where, image_desc(size=(2, 2, 1)), triples)
    found["their view"] = driver.read(commands, stored, 16)

    kernel, shape = driver.kernel("image_types", "add_IMAGE1D_ARRAY"), {"kind": LINES, "size": (1, 1, 2)}
    target, swizzled = driver.image(**shape), driver.image(**shape, swizzle=(A, R, ZERO, ONE))
    driver.write(commands, swizzled, bytes(range(10, 90, 10)))
    driver.pass_handle(kernel, 0, target)
    driver.pass_handle(kernel, 1, swizzled)
    driver.must("KernelSetArgumentValue", kernel, 2, 4, ffi.new("uint32_t *", 1))
    driver.must("CommandListAppendLaunchKernel", commands, kernel, ffi.new("uint32_t[]", [1, 2, 1]), 0, 0, 0)
    found["swizzled layers"] = driver.read(commands, target, 8)
    return found


def misuses(driver):
    commands, image = driver.synchronous_list(), driver.image()
    kernel, sampler = driver.kernel("image_access", "sample"), ffi.new("desc *", [0x1F])
    sampler = driver.create("SamplerCreate", *driver.where, sampler)
    view = driver.create("ImageViewCreateExp", *driver.where, image_desc(), image)
    results = [
        driver.try_image(size=(16385, 1, 1)),
        driver.write(commands, image, bytes(128), part=region(7, 2)),
        driver.write(commands, image, bytes(128), part=region(0, 0)),
        driver.write(commands, image, bytes(128), pitch=31),
        driver.copy(commands, image, driver.image(layout=WORDS_4), 0, 0),
        driver.call(
            "ImageViewCreateExp", *driver.where, image_desc(size=(9, 4, 1)), image, ffi.new("uintptr_t *")
        ),
    ]
    driver.must("ImageDestroy", image)
    driver.must("SamplerDestroy", sampler)
    return [
        *results,
        driver.write(commands, view, bytes(128)),
        driver.pass_handle(kernel, 2, image),
        driver.pass_handle(kernel, 3, sampler),
    ]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Driver())))
