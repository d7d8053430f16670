"""A loader that stands in front of the real one and gets one thing wrong on request. See README.md."""

from tools.faulty.builder import build
from tools.faulty.faults import Fault, catalogue

__all__ = ["Fault", "build", "catalogue"]
