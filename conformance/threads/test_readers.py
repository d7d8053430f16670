"""Calls that change nothing give each of several threads the answer that they give one."""

import pytest

from conformance.support.command_arguments import VARIABLE_NAME
from conformance.support.handles import function_of
from conformance.support.kinds import KINDS
from conformance.support.threads import THREADS, elsewhere, marked, thread_safe, together
from fixtures import OUT, POISON, check, current_spec, launch_arguments, needs

ITERATIONS = 150


def queries(make, names):
    """Threads ask different questions, so an answer that is kept in a shared place shows."""

    def calls(objects, function):
        handle = make(objects)
        outputs = [objects.ur.call(function, handle, name, 0, None, OUT) for name in names.split()]
        return [
            lambda name=name, size=size: (handle, name, size, objects.ur.poisoned("uint8_t", size), OUT)
            for name, size in zip(names.split(), outputs, strict=True)
        ]

    return calls


def each(arguments):
    """`arguments` takes the `objects`, and gives the arguments of one call or more."""
    return lambda objects, _function: [lambda given=given: given for given in arguments(objects)]


def listing(parent):
    def calls(objects, function):
        given = parent(objects)
        count = len(objects.ur.fetch(function, **given))
        items, total = (p.name for p in current_spec().functions[function].parameters[-2:])
        return [lambda: {**given, total: OUT}, lambda: {**given, "NumEntries": count, items: OUT}]

    return calls


def native_handles(kind):
    def calls(objects, function):
        placement = {"hDevice": objects.device} if "Mem" in function else {}
        name = current_spec().functions[function].parameters[0].name
        made = [KINDS[kind].make(objects) for _ in range(2)] if kind in KINDS else [getattr(objects, kind)]
        return [lambda handle=handle: {name: handle, **placement} for handle in made]

    return calls


def targets(objects):
    specs = [text for name, text in objects.ur.spec.constants.items() if "DEVICE_BINARY_TARGET" in name]
    binaries = [{"pDeviceTargetSpec": text} for text in specs]
    return [(objects.device, binaries), (objects.device, binaries[::-1])]


def suggestions(with_arguments):
    def arguments(objects):
        kernel, given = objects.kernels("basic.nothing"), []
        for size in (64, 63):
            launch = launch_arguments(size, [bytes(4)], offset=0)
            objects.ur.launch(objects.queue, kernel, size, [bytes(4)])
            given.append(
                (kernel, objects.queue, 1, [0], [size], *([1, launch["pArgs"]] if with_arguments else []))
            )
        return given

    return each(arguments)


def variable(objects):
    needs("GLOBAL_VARIABLE_SUPPORT")
    program = objects.kernels.with_variables("order_global", [VARIABLE_NAME])
    return [(objects.device, program, VARIABLE_NAME, OUT)]


def devices_of(objects):
    return {"hPlatform": objects.platform, "DeviceType": "ALL"}


#: By entry point: what gives the makers of its arguments.
READERS = {
    "urLoaderConfigGetInfo": queries(KINDS["loader_config"].make, "AVAILABLE_LAYERS REFERENCE_COUNT"),
    "urAdapterGetInfo": queries(lambda o: o.adapter, "BACKEND REFERENCE_COUNT"),
    "urPlatformGetInfo": queries(lambda o: o.platform, "NAME VENDOR_NAME VERSION BACKEND"),
    "urDeviceGetInfo": queries(lambda o: o.device, "NAME VENDOR DRIVER_VERSION EXTENSIONS MAX_COMPUTE_UNITS"),
    "urContextGetInfo": queries(lambda o: o.context, "NUM_DEVICES DEVICES REFERENCE_COUNT"),
    "urPlatformGet": listing(lambda o: {"hAdapter": o.adapter}),
    "urDeviceGet": listing(devices_of),
    "urDeviceGetSelected": listing(devices_of),
    "urPlatformGetApiVersion": each(lambda o: [(o.platform,)]),
    "urDeviceSelectBinary": each(targets),
    "urKernelGetSuggestedLocalWorkSize": suggestions(False),
    "urKernelGetSuggestedLocalWorkSizeWithArgs": suggestions(True),
    "urProgramGetGlobalVariablePointer": each(variable),
    "urProgramGetFunctionPointer": each(
        lambda o: [(o.device, o.kernels.program("basic"), name) for name in ("iota", "fill")]
    ),
    **{
        function_of(f"ur_{kind}_handle_t", "GetNativeHandle"): native_handles(
            "buffer" if kind == "mem" else kind
        )
        for kind in ["platform", "device", "context", "mem", "sampler", "program", "kernel", "event"]
    },
}


def answer(ur, call):
    for output in call.outputs.values():
        ur.ffi.memmove(output.pointer, bytes([POISON]) * output.size, output.size)
    code = call.result()
    return code, *(output.data for output in call.outputs.values() if code == "SUCCESS")


@pytest.mark.parametrize("function", [pytest.param(name, marks=thread_safe(name)) for name in READERS])
def test_threads_get_the_answer_that_one_gets(ur, objects, function):
    makers = READERS[function](objects, function)

    def prepared():
        given = [make() for make in makers]
        return [ur.prepare(function, **g) if isinstance(g, dict) else ur.prepare(function, *g) for g in given]

    calls = [prepared() for _ in range(THREADS)]

    def ask(thread):
        order = [(thread + step) % len(makers) for step in range(ITERATIONS)]
        return {(index, answer(ur, calls[thread][index])) for index in order}

    seen = set().union(*together(ask))

    alone = {(index, answer(ur, call)) for index, call in enumerate(prepared())}
    check.equal(seen - alone, set(), "a thread gets another answer than a lone caller")
    for call in calls[0]:
        if call.result() not in (
            "FUNCTION_ADDRESS_NOT_AVAILABLE",
            "INVALID_FUNCTION_NAME",
            "INVALID_KERNEL_NAME",
        ):
            call()


@marked("urQueueGetNativeHandle")
def test_threads_get_native_queues(ur, context, device):
    """One queue may stand for several native ones, but two queues share none."""
    queues = [ur.urQueueCreate(context, device) for _ in range(THREADS)]

    seen = together(lambda queue: {ur.urQueueGetNativeHandle(queue) for _ in range(20)}, queues)

    check(all(all(natives) for natives in seen), "a native handle is null")
    check.equal(len(set().union(*seen)), sum(map(len, seen)), "two queues give one native handle")


@marked("urDeviceGetGlobalTimestamps")
def test_threads_read_clocks_that_never_go_back(ur, device):
    def read(_):
        return [ur.urDeviceGetGlobalTimestamps(device, OUT, OUT)[1] for _ in range(40)]

    for stamps in together(read):
        check.equal(stamps, sorted(stamps), "a thread sees the host's clock go back")


@marked("urPlatformGetBackendOption")
def test_backend_option_stays_while_other_threads_ask(ur, platform):
    def option(flag):
        return ur.ffi.cast("char *", ur.urPlatformGetBackendOption(platform, flag))

    flags = ["-O0", "-O1", "-O2", "-O3"]
    alone = {flag: {ur.ffi.string(option(flag))} for flag in flags}
    mine = option(flags[0])

    seen = together(lambda flag: {ur.ffi.string(option(flag)) for _ in range(40)}, flags)
    elsewhere(option, flags[-1])

    check.equal(dict(zip(flags, seen, strict=True)), alone, "a thread gets another thread's option")
    check.equal({ur.ffi.string(mine)}, alone[flags[0]], "another thread's call changes the returned string")


@marked("urAdapterGetLastError")
def test_last_error_stays_while_other_threads_fail(ur, adapter, context, kernels):
    def last_error():
        message, code = ur.urAdapterGetLastError(adapter)
        return ur.ffi.string(ur.ffi.cast("char *", message)) if message else b"", code

    def fail_and_read(program):
        ur.result("urKernelCreate", program, "no_such_kernel")
        ur.result("urMemBufferCreate", context, "READ_WRITE", 1 << 50)
        return {last_error() for _ in range(20)}

    programs, mine = [kernels.program("basic")] * THREADS, last_error()

    seen = together(fail_and_read, programs)

    check(all(len(errors) == 1 for errors in seen), "a thread's last error changes while it only reads it")
    check.equal(last_error(), mine, "other threads' failures change this thread's last error")
