"""Calls of Level Zero on lists, events and graphs, for a process of its own.

    python -m tests.level_zero_list_calls NAME

NAME is a function of this module. The last line of the output is its answer, as JSON.
"""

import ctypes
import json
import struct
import sys
from ctypes import byref, c_uint32, c_uint64, c_void_p

COMPUTE, COPY = 0, 1
FOR_EVER = c_uint64(2**64 - 1)
OUT_OF_HOST_MEMORY = 0x70000002


def described(stype, *members):
    return ctypes.create_string_buffer(struct.pack(f"IP{len(members)}I", stype, 0, *members), 1024)


class Driver:
    def __init__(self):
        self.library = ctypes.CDLL("libze_loader.so.1")
        self.call("zeInit", 1)
        self.driver = self.make("zeDriverGet", byref(c_uint32(1)))
        self.device = self.make("zeDeviceGet", self.driver, byref(c_uint32(1)))
        self.context = self.make("zeContextCreate", self.driver, described(0xD, 0))
        self.place = self.context, self.device

    def result(self, function, *arguments):
        return getattr(self.library, function)(*arguments)

    def call(self, function, *arguments):
        assert (code := self.result(function, *arguments)) == 0, f"{function} returned {code:#x}"

    def make(self, function, *arguments):
        handle = c_void_p()
        self.call(function, *arguments, byref(handle))
        return handle

    def queue(self, engine=COMPUTE, function="zeCommandQueueCreate"):
        return self.make(function, *self.place, described(0xE, engine, 0, 0, 2, 0))

    def immediate(self):
        return self.queue(function="zeCommandListCreateImmediate")

    def list(self, engine=COMPUTE):
        return self.make("zeCommandListCreate", *self.place, described(0xF, engine, 0))

    def closed(self, commands):
        self.call("zeCommandListClose", commands)
        return commands

    def pool(self):
        return self.make("zeEventPoolCreate", self.context, described(0x10, 1, 1), 0, None)

    def event(self):
        return self.make("zeEventCreate", self.pool(), described(0x11, 0, 4, 4))

    def execute(self, queue, commands, fence=None):
        return self.result("zeCommandQueueExecuteCommandLists", queue, 1, byref(commands), fence)

    def fill(self, commands, target, unit=b"x", signal=None, wait=None):
        sizes = c_uint64(len(unit)), c_uint64(len(target))
        waits = (1, byref(wait)) if wait else (0, None)
        return self.result("zeCommandListAppendMemoryFill", commands, target, unit, *sizes, signal, *waits)


def destroyed(ze):
    """Others take its place before it is used."""
    event = ze.event()
    ze.call("zeEventDestroy", event)
    for _ in range(8):
        ze.event()
    return event


def reset_in_flight(ze):
    commands = ze.list()
    ze.fill(commands, ctypes.create_string_buffer(4), wait=ze.event())
    ze.execute(ze.queue(), ze.closed(commands))
    return ze.result("zeCommandListReset", commands)


MISUSES = {
    "zeEventQueryStatus with a null event": lambda ze: ze.result("zeEventQueryStatus", None),
    "zeEventDestroy with a destroyed event": lambda ze: ze.result("zeEventDestroy", destroyed(ze)),
    "zeCommandListAppendBarrier with a destroyed event": lambda ze: ze.result(
        "zeCommandListAppendBarrier", ze.list(), None, 1, byref(destroyed(ze))
    ),
    "zeCommandListCreate with a null device": lambda ze: ze.result(
        "zeCommandListCreate", ze.context, None, described(0xF), byref(c_void_p())
    ),
    "appending to a closed list": lambda ze: ze.fill(ze.closed(ze.list()), ctypes.create_string_buffer(4)),
    "executing a list that is immediate or open": lambda ze: ze.execute(ze.queue(), ze.list()),
    "executing a list on another kind of engine": lambda ze: ze.execute(ze.queue(COPY), ze.closed(ze.list())),
    "a queue signals the fence of another": lambda ze: ze.execute(
        ze.queue(), ze.closed(ze.list()), ze.make("zeFenceCreate", ze.queue(), described(0x12, 0))
    ),
    "a fill whose pattern is too long for a copy engine": lambda ze: ze.fill(
        ze.list(COPY), ctypes.create_string_buffer(4), b"xy"
    ),
    "resetting a list that is still executing": reset_in_flight,
    "zeDeviceReserveCacheExt, which belongs to nothing that the stand-in advertises": lambda ze: ze.result(
        "zeDeviceReserveCacheExt"
    ),
}


def misuse(ze, what):
    return MISUSES[what](ze)


def shared_rules(ze):
    """What a driver answers without executing anything."""
    out, event, fence = byref(c_void_p()), ze.event(), described(0x12, 1)
    answers = {
        "no such group": ze.result("zeCommandListCreate", *ze.place, described(0xF, 99, 0), out),
        "no such engine": ze.result("zeCommandQueueCreate", *ze.place, described(0xE, 0, 99, 0, 2, 0), out),
        "past the pool": ze.result("zeEventCreate", ze.pool(), described(0x11, 1, 4, 4), out),
        "no such function": ze.result("zeDriverGetExtensionFunctionAddress", ze.driver, b"zexNothing", out),
        "new event": ze.result("zeEventQueryStatus", event),
        "new fence": ze.result(
            "zeFenceQueryStatus", ze.make("zeFenceCreate", ze.queue(), described(0x12, 0))
        ),
        "signalled fence": ze.result("zeFenceQueryStatus", ze.make("zeFenceCreate", ze.queue(), fence)),
    }
    for change in ("zeEventHostSignal", "zeEventHostReset"):
        ze.call(change, event)
        answers[change] = ze.result("zeEventQueryStatus", event)
    return answers


def hooked(ze):
    seen, event = [], ze.event()
    hook = ctypes.CFUNCTYPE(c_uint32, ctypes.c_char_p)(lambda name: seen.append(name) or OUT_OF_HOST_MEMORY)
    ze.library.urctsStandInSetHook(hook)
    failed = ze.result("zeEventHostSignal", event)
    ze.library.urctsStandInSetHook(None)
    return [[name.decode() for name in seen], failed, ze.result("zeEventQueryStatus", event)]


def counted(ze):
    """A counter-based event's status: new, in a list that is not submitted, and after that has run."""
    event = ze.make("zexCounterBasedEventCreate2", *ze.place, described(0, 0))
    in_order = ze.make("zeCommandListCreate", *ze.place, described(0xF, COMPUTE, 1 << 3))
    answers = [ze.result("zeEventQueryStatus", event)]
    ze.call("zeCommandListAppendSignalEvent", in_order, event)
    answers.append(ze.result("zeEventQueryStatus", event))
    ze.execute(ze.queue(), ze.closed(in_order))
    return [*answers, ze.result("zeEventHostSynchronize", event, FOR_EVER)]


def fork(ze, ending):
    """The end's result, and the bytes that a second list fills: after the capture, and after a replay."""
    primary, second, forked, done = ze.immediate(), ze.immediate(), ze.event(), ze.event()
    target, graph = ctypes.create_string_buffer(b"--", 2), c_void_p()
    ze.call("zeCommandListBeginGraphCaptureExt", primary, None)
    ze.call("zeCommandListAppendSignalEvent", primary, forked)
    ze.fill(second, target, signal=done, wait=forked)
    if ending == "joined":
        ze.call("zeCommandListAppendWaitOnEvents", primary, 1, byref(done))
    answers = [ze.result("zeCommandListEndGraphCaptureExt", primary, None, byref(graph)), target.raw.decode()]
    if ending == "joined":
        executable = ze.make("zeGraphInstantiateExt", graph, None)
        ze.call("zeCommandListAppendGraphExt", primary, executable, None, None, 0, None)
        ze.call("zeCommandListHostSynchronize", primary, FOR_EVER)
    return [*answers, target.raw.decode()]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Driver(), *sys.argv[2:])))
