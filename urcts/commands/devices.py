"""List the devices that a run would test, and say why any adapter is absent."""

import argparse

from urcts.commands._runtime_options import add_runtime_arguments, discovered
from urcts.errors import NoRuntimeError
from urcts.results.text import line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runtime_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    with discovered(arguments) as discovery:
        runtime = discovery.runtime
        print(f"Unified Runtime {runtime.description} (API {runtime.api_version})")
        print(f"  loader: {line(runtime.loader)}\n  header: {line(runtime.header)}")
        for file, digest in runtime.libraries.items():
            print(f"  {digest[:12]} {line(file)}")
        print()
        for target in discovery.targets:
            device = target.device
            print(f"{device.slug}{' (emulated)' if device.emulated else ''}")
            print(line(f"  {device.name}; platform {device.platform}; driver {device.driver}"))
        for outcome in discovery.process_outcomes:
            print(f"{outcome.case.backend}: discovery failed: {line(outcome.case.message)}")
        for absence in discovery.absent:
            print(
                f"{line(absence.adapter)}: absent: {line(absence.reason)}\n  {line(absence.remedy)}".rstrip()
            )
        if discovery.process_outcomes:
            return 1
        missing = not discovery.targets or any(
            absence.requested or absence.broken for absence in discovery.absent
        )
        return NoRuntimeError.exit_code if missing else 0
