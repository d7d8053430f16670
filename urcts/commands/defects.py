"""Print the known defects of adapters.toml as Markdown, by root cause."""

import argparse

from urcts.commands import _stored
from urcts.report import defects
from urcts.results import expectations
from urcts.results.patterns import release_numbers
from urcts.runtime.releases import RELEASES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _stored.add_expectations(parser)


def main(arguments: argparse.Namespace) -> int:
    releases = sorted(RELEASES.values(), key=release_numbers)
    print(defects.render(expectations.load(arguments.expectations), releases), end="")
    return 0
