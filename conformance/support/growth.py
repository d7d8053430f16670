"""Tells a leak from a cache: a leak goes on growing in proportion to the iterations of a loop."""

import gc
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from fixtures import Handle, Ur, UrError, cannot_check, check, skip
from fixtures.state import current_plan, running
from urcts import system

Action = Callable[[], object]
#: By what is measured, how much of it there is.
Usage = dict[str, int]
#: Each window is twice as long as the one before. A cache may fill during all but the last of them.
WINDOWS = 6
#: Slow growth gets longer, since a table keyed by address grows for as long as the heap fragments.
FURTHER_WINDOWS = 3
STEADY_WINDOWS = 3
LONG_LIFE = 300
#: The uses in each life. Every long one must leak more than any short one, whatever else leaks at times.
USES = (LONG_LIFE, LONG_LIFE, 1, 1, 1, LONG_LIFE, LONG_LIFE, 1, LONG_LIFE)
#: A driver hands out device memory in blocks of 2 MiB, and a loop's allocations have 16 KiB.
DEVICE_ITERATIONS = 256
DEVICE_PATIENCE = 3.0
#: Growth for each iteration that counts. The smallest block of malloc has 32 bytes.
LIMITS = {
    "allocated host memory": 4,
    "mapped memory": 2048,
    "the number of open files": 0.1,
    "the number of threads": 0.1,
    "used device memory": 2048,
}
#: What a trace calls each of them.
GAUGES = {
    "allocated host memory": "heap",
    "mapped memory": "mapped",
    "the number of open files": "files",
    "the number of threads": "threads",
    "used device memory": "device",
}
#: No cache gains one of these for each iteration, window after window, so that is a leak at once.
COUNTED = ("the number of open files", "the number of threads")
#: A leak of this many bytes an iteration has its own symptom, so that a known small one cannot hide it.
LARGE_LEAK = 16 << 10
TRACKING_LAYERS = ("LEAK_CHECKING", "LIFETIME_VALIDATION", "FULL_VALIDATION")


def usage() -> Usage:
    """What this process holds now."""
    names = ("mapped memory", "the number of open files", "the number of threads")
    now: Usage = dict(zip(names, system.holdings(), strict=True))
    if (heap := system.heap_bytes()) is not None:
        now["allocated host memory"] = heap
    return now


def _is_one_each_time(rates: list[float]) -> bool:
    return len(rates) >= STEADY_WINDOWS and min(rates) >= 1


def steady_growth(
    iteration: Action, measure: Callable[[], Usage] = usage, turns: int = 32
) -> dict[str, list[float]]:
    """By what grew in each of the last windows, its growth for each iteration.

    The first window has `turns` iterations, which must allocate no Python.
    A measure is cleared by the first window in which it stands still, so a sound loop is short.
    """

    def window(length: int) -> Usage:
        for _ in range(length):
            iteration()
        if length > turns:
            system.fill_malloc_cache()
        return measure()

    # A window takes as long as all before it, and a GPU that others use makes each iteration slow.
    last_start = time.monotonic() + 0.4 * current_plan().timeout
    collecting = gc.isenabled()
    gc.disable()  # freeing an earlier case's garbage would hide a leak
    try:
        before = window(turns // 2)
        rates: dict[str, list[float]] = {name: [] for name in before}
        for step in range(WINDOWS + FURTHER_WINDOWS):
            if step >= WINDOWS and all(seen[-1] > 16 * LIMITS[name] for name, seen in rates.items()):
                break
            if time.monotonic() > last_start:
                skip("the loop is too slow to tell a leak from a cache within the timeout")
            length = turns << step
            after = window(length)
            for name in list(rates):
                rates[name].append((after[name] - before[name]) / length)
                if abs(rates[name][-1]) < LIMITS[name]:
                    del rates[name]
            if not rates or any(_is_one_each_time(rates.get(name, [])) for name in COUNTED):
                return {name: rates[name] for name in COUNTED if _is_one_each_time(rates.get(name, []))}
            before = after
    finally:
        if collecting:
            gc.enable()
    last = {name: seen[-STEADY_WINDOWS:] for name, seen in rates.items()}
    return {name: seen for name, seen in last.items() if min(seen) > max(max(seen), 0) / 2}


def _as_one(calls: Sequence[Action]) -> Action:
    def iteration() -> None:
        for call in calls:
            call()

    return iteration


def _size(name: str, rates: list[float]) -> dict[str, float]:
    return {"count" if name in COUNTED else "bytes": round(min(rates), 1)}


def _report(judge: Any, name: str, rates: list[float], iteration: Action, turns: int) -> None:
    running().recorder.spell_out(iteration)
    again = {"kind": "growth", "gauge": GAUGES[name], "of": name, "rate": min(rates), "turns": turns}
    size = _size(name, rates)
    judge.fail(
        f"{name} grows steadily", f"for each turn of the loop: {[round(r, 1) for r in rates]}", again, size
    )


@cache
def _is_heap_measured() -> bool:
    """Not under AddressSanitizer or ThreadSanitizer, for instance."""
    return usage()["allocated host memory"] > 0


def _needs_a_true_measure() -> None:
    if any(layer.endswith(TRACKING_LAYERS) for layer in running().case.layers):
        skip("a layer keeps a record of each handle, which would look like a leak")
    if system.heap_bytes() is None:
        cannot_check("the heap, since this C library has no mallinfo2")
    elif not _is_heap_measured():
        skip("a tool has replaced malloc, so the heap cannot be measured")


def expect_no_growth_with_the_count(ur: Ur, life: Callable[[int], object]) -> None:
    """`life(count)` makes objects and does something so often with them. They are then released."""
    _needs_a_true_measure()
    name = "allocated host memory"

    def growth(count: int) -> int:
        gc.collect(0)
        before = usage().get(name, 0)
        with ur.aside():
            life(count)
        gc.collect(0)
        return usage().get(name, 0) - before

    grown: dict[int, list[int]] = {1: [], LONG_LIFE: []}
    for count in USES:
        grown[count].append(growth(count))
        rates = [(each - max([0, *grown[1]])) / LONG_LIFE for each in grown[LONG_LIFE]]
        if min(rates) < 4 * LIMITS[name]:
            return
    ur.recorder.opaque("the case repeats the life of a context")
    detail = f"for each call: {[round(rate, 1) for rate in rates]}"
    check.fail(f"{name} grows steadily", detail, size=_size(name, rates))


def expect_no_growth_over_lives(ur: Ur, life: Action) -> None:
    """`life` makes objects by ordinary calls. They are released after each iteration."""
    _needs_a_true_measure()

    def iteration() -> None:
        with ur.aside():
            life()

    def measure() -> Usage:
        gc.collect()
        return usage()

    grown = steady_growth(iteration, measure, turns=8)
    grown.pop("mapped memory", None)  # which follows Python's own arenas
    for name, rates in grown.items():
        ur.recorder.opaque("the case repeats the life of some objects")
        size = _size(name, rates)
        check.fail(f"{name} grows steadily", f"for each turn: {[round(r, 1) for r in rates]}", size=size)


def expect_no_growth(calls: Sequence[Action], turns: int = 32) -> bool:
    """Make these prepared calls over and over. They must wait for the work that they start."""
    _needs_a_true_measure()
    running().keep_alive()  # each loop keeps within the timeout by itself
    grown = steady_growth(_as_one(calls), usage, turns)
    if "allocated host memory" in grown:  # whether the heap had room for it depends on earlier cases
        grown.pop("mapped memory", None)
    for name, rates in grown.items():
        _report(check, name, rates, _as_one(calls), turns << (WINDOWS - 1))
    if min(grown.get("allocated host memory", [0])) > LARGE_LEAK:
        size = {"bytes": round(min(grown["allocated host memory"]), 1)}
        check.fail(f"each turn leaks over {LARGE_LEAK >> 10} KiB", size=size)
    return not grown


def expect_no_device_growth(ur: Ur, device: Handle, calls: Sequence[Action]) -> None:
    """The same for the device's memory, where the device says how much is free.

    Other processes move that gauge too. So it counts only if it falls at one rate in every window and stands
    still in a pause as long after each, and it is watched for a few seconds at most.
    """
    name, iteration = "used device memory", _as_one(calls)
    rates: list[float] = []
    try:
        before = ur.info(device, "GLOBAL_MEM_FREE")
    except UrError:
        return
    deadline = time.monotonic() + DEVICE_PATIENCE
    for _ in range(STEADY_WINDOWS):
        began = time.monotonic()
        for _ in range(DEVICE_ITERATIONS):
            iteration()
            if time.monotonic() > deadline:
                return
        after = ur.info(device, "GLOBAL_MEM_FREE")
        rates.append((before - after) / DEVICE_ITERATIONS)
        if rates[-1] < LIMITS[name] or min(rates) < max(rates) / 2:
            return
        time.sleep(time.monotonic() - began)
        if (before := ur.info(device, "GLOBAL_MEM_FREE")) != after:
            return
    _report(check.should, name, rates, iteration, DEVICE_ITERATIONS)
