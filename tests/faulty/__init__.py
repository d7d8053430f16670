"""A loader that stands in front of the real one and gets one thing wrong on request. See README.md."""

from tests.faulty.builder import build

__all__ = ["build"]
