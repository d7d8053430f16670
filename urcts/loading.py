"""Keeps Python's garbage collector away from what is loaded once and lasts."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def no_collection() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """For imports and the like, which make many objects and free few. No later collection looks at them."""
    with no_collection():
        try:
            yield
        finally:
            gc.freeze()
