"""List the devices that a run would test, and say why any adapter is absent."""

import argparse

from urcts.commands._runtime_options import add_runtime_arguments, surveyed
from urcts.errors import NoRuntimeError
from urcts.results.text import line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runtime_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    with surveyed(arguments) as survey:
        runtime = survey.runtime
        print(f"Unified Runtime {runtime.description} (API {runtime.api_version})")
        print(f"  loader: {line(runtime.loader)}\n  header: {line(runtime.header)}")
        for file, digest in runtime.libraries.items():
            print(f"  {digest[:12]} {line(file)}")
        print()
        for target in survey.targets:
            device = target.device
            print(f"{device.slug}{' (emulated)' if device.emulated else ''}")
            print(line(f"  {device.name}; platform {device.platform}; driver {device.driver}"))
        for mishap in survey.mishaps:
            print(f"{mishap.case.backend}: discovery failed: {line(mishap.case.message)}")
        for absence in survey.absent:
            print(
                f"{line(absence.adapter)}: absent: {line(absence.reason)}\n  {line(absence.remedy)}".rstrip()
            )
        if survey.mishaps:
            return 1
        missing = not survey.targets or any(absence.requested or absence.broken for absence in survey.absent)
        return NoRuntimeError.exit_code if missing else 0
