"""Runs the suite under Wine, on Intel's Windows loader and CPU driver. Other arguments go to `urcts run`."""

import argparse
import signal
import sys

from tools.wine.machine import machine
from urcts.errors import UrctsError


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False, add_help=False)
    parser.add_argument("--command", default="run", help="another urcts command, such as explore or devices")
    options, rest = parser.parse_known_args()
    try:
        wine = machine()
    except UrctsError as error:
        print(f"urcts: {error}", file=sys.stderr)
        return error.exit_code
    with wine.shown("-m", "urcts", options.command, *rest) as urcts:
        # Wine turns SIGINT into Ctrl-C, on which the run saves what it has.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: urcts.send_signal(signal.SIGINT))
        return urcts.wait()


if __name__ == "__main__":
    sys.exit(main())
