"""Gives every test the `objects` fixture and the marks that hold for all. fixtures/ has the rest."""

from conformance.support.case_objects import objects
from conformance.support.unclear import EVERYWHERE

__all__ = ["objects"]


def pytest_itemcollected(item):
    for mark in EVERYWHERE:
        item.add_marker(mark)
