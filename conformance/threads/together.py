"""Runs work on several threads at once, and claims what the header says of that."""

import threading
from concurrent.futures import ThreadPoolExecutor

from fixtures import checks, current_spec

THREADS = 4


def together(work, items=range(THREADS)):
    """`work(item)` for each item on a thread of its own, all released at one moment. Gives the results."""
    items = list(items)
    barrier = threading.Barrier(len(items))

    def start(item):
        barrier.wait()
        return work(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(start, items))


def elsewhere(work, *arguments):
    """Run it on a new thread, which has ended when this returns."""
    return together(lambda _: work(*arguments), [None])[0]


def promises(function):
    """The header's statements that this function may be called from several threads."""
    declared = current_spec().functions.get(function)
    wanted = ("simultaneous threads", "thread-safe", "thread local")
    details = declared.details if declared else []
    return [text for text in details if any(word in text for word in wanted) and "**not**" not in text]


def thread_safe(*functions):
    return [checks(function, says=promises(function)) for function in functions]


def marked(*functions):
    """`thread_safe` as a decorator."""

    def decorate(test):
        for mark in thread_safe(*functions):
            test = mark(test)
        return test

    return decorate
