"""Gives every test of the suite the `objects` fixture. The others come from fixtures/objects.py."""

from conformance.support.case_objects import objects

__all__ = ["objects"]
