"""ONEAPI_DEVICE_SELECTOR against a model, when devices are asked for and when adapters are loaded."""

import os
from itertools import product

import pytest

from conformance.support.processes import backends, stop
from fixtures import check, checks, list_devices, variation
from fixtures.process import find_handles

VARIABLE = "ONEAPI_DEVICE_SELECTOR"
PRELOAD = "INTRO, UR_LOADER_PRELOAD_FILTER: only the adapters that the selector names are loaded"
#: `own` and `other` stand for backends; `this`, `next`, `type` and `other_type` for numbers and types.
ACCEPTS = ["*:*", "own:*", "own:this", "own:next", "own:next,this", "*:type", "own:other_type", "other:*", ""]
DISCARDS = [
    "",
    "!own:this",
    "!own:next",
    "!*:next",
    "!own:type",
    "!own:other_type",
    "!*:other_type",
    "!other:*",
]

pytestmark = checks("urDeviceGetSelected", says="selected by ONEAPI_DEVICE_SELECTOR")


class Model:
    """Numbers count the devices of all of a backend's platforms."""

    def __init__(self, ur, target, adapter, platform):
        earlier = ur.fetch("urPlatformGet", hAdapter=adapter)[: target.platform_index]
        first = sum(len(list_devices(ur, each)) for each in earlier)
        self._types = {
            n: ur.info(each, "TYPE").lower() for n, each in enumerate(list_devices(ur, platform), first)
        }
        self._first, number, self._own = first, first + target.device_index, target.device.backend
        self._words = {
            "own": self._own,
            "other": "hip" if self._own == "cuda" else "cuda",
            "this": str(number),
            "next": str(number + 1),
            "type": self._types[number],
            "other_type": "cpu" if self._types[number] == "gpu" else "gpu",
        }

    def _term(self, term):
        backend, devices = term.lstrip("!").split(":")
        return self._words.get(backend, backend), [self._words.get(each, each) for each in devices.split(",")]

    def text(self, terms):
        spelt = [(term.startswith("!"), *self._term(term)) for term in terms]
        return ";".join(
            f"{'!' * discards}{backend}:{','.join(devices)}" for discards, backend, devices in spelt
        )

    def _named(self, term):
        backend, devices = self._term(term)
        named = {n for n, kind in self._types.items() if {"*", kind, str(n)} & set(devices)}
        return named if backend in ("*", self._own) else set()

    def selects(self, terms):
        """The indices on the platform. Discarding wins, and with nothing else it starts from all devices."""
        accepts = [term for term in terms if not term.startswith("!")] or ["*:*"]
        discarded = set().union(*(self._named(term) for term in terms if term.startswith("!")))
        return sorted(number - self._first for number in set().union(*map(self._named, accepts)) - discarded)


def indices(ur, platform):
    devices, count = list_devices(ur, platform), ur.poisoned("uint32_t")
    ur.urDeviceGetSelected(platform, "ALL", pNumDevices=count)
    if not check(count.written, "urDeviceGetSelected succeeded and left pNumDevices unwritten"):
        return []
    return sorted(devices.index(each) for each in list_devices(ur, platform, "urDeviceGetSelected"))


def select_in_turn(ur, target, selectors):
    """The loader reads the variable at each call."""
    backends(ur)
    platform, found = find_handles(ur, target).platform, []
    for selector in selectors:
        os.environ[VARIABLE] = selector
        found.append(indices(ur, platform))
    stop(ur)
    return found


def selected_from_the_start(ur, target):
    return indices(ur, find_handles(ur, target).platform) if target.device.backend in backends(ur) else []


@pytest.fixture
def model(ur, target, adapter, platform):
    return Model(ur, target, adapter, platform)


def test_each_pair_of_terms_selects_what_the_model_does(fresh, target, model):
    selectors = [terms for pair in product(ACCEPTS, DISCARDS) if (terms := list(filter(None, pair)))]

    found = fresh(
        select_in_turn, target, list(map(model.text, selectors)), environment={VARIABLE: None}
    ).value

    for terms, seen in zip(selectors, found or [], strict=False):
        with variation(";".join(terms)):
            check.equal(seen, model.selects(terms), "the selector selects other devices")


@checks("urLoaderInit", prose=PRELOAD)
@pytest.mark.parametrize(
    "form",
    [
        *("*:*;!own:next", "own:*;!own:next", "*:*;!*:next", "*:*;!own:other_type", "*:*;!other:*"),
        *("!own:next", "!other:*", "other:*;own:this", "own:this;other:*", "*:type"),
    ],
    ids=lambda form: form.replace("*", "any").replace("!", "not_").replace(":", "_").replace(";", "_and_"),
)
def test_preload_filter_keeps_the_adapter_of_a_selected_device(fresh, target, model, form):
    terms = form.split(";")
    environment = {VARIABLE: model.text(terms), "UR_LOADER_PRELOAD_FILTER": "1"}

    seen = fresh(selected_from_the_start, target, environment=environment).value

    check.equal(seen, model.selects(terms), "the selector selects other devices")
