"""Runs work on several threads at once, and claims what the header says of that."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import pytest

from fixtures import checks, current_spec

THREADS = 4
SHARED = "INTRO, Multithreading and Concurrency: several threads may use a handle"

T = TypeVar("T")
Test = TypeVar("Test", bound=Callable[..., None])


def together(work: Callable[[Any], T], items: Iterable[Any] = range(THREADS)) -> list[T]:
    """`work(item)` for each item on a thread of its own, all released at one moment. Gives the results."""
    items = list(items)
    barrier = threading.Barrier(len(items))

    def start(item: Any) -> T:
        barrier.wait()
        return work(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(start, items))


def at_once(calls: Iterable[Callable[[], T]]) -> list[T]:
    """Make each call on a thread of its own, all at one moment."""
    return together(lambda call: call(), calls)


def elsewhere(work: Callable[..., T], *arguments: Any) -> T:
    """Run it on a new thread, which has ended when this returns."""
    return at_once([lambda: work(*arguments)])[0]


def promises(function: str) -> list[str]:
    """The header's statements that this function may be called from several threads."""
    declared = current_spec().functions.get(function)
    wanted = ("simultaneous threads", "thread-safe", "thread local")
    details = declared.details if declared else []
    return [text for text in details if any(word in text for word in wanted) and "**not**" not in text]


def thread_safe(*functions: str) -> list[pytest.MarkDecorator]:
    return [checks(function, says=promises(function)) for function in functions]


def marked(*functions: str) -> Callable[[Test], Test]:
    """`thread_safe` as a decorator."""

    def decorate(test: Test) -> Test:
        for mark in thread_safe(*functions):
            test = mark(test)
        return test

    return decorate
