"""Runs the suite on released runtimes, each in an environment of its own, and compares neighbours.

Other arguments go to `urcts run`. The exit code is the worst of the runs'.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from tools import release_names
from urcts.cache import cache_folder
from urcts.errors import NoRuntimeError, UrctsError, UsageError
from urcts.results.patterns import release_numbers
from urcts.runtime.releases import RELEASES

KNOWN = sorted(RELEASES.values(), key=release_numbers)
PACKAGES = ("intel-cmplr-lib-rt", "intel-cmplr-lib-ur", "intel-opencl-rt", "intel-sycl-rt")
#: Each would hand every release the same adapters or driver.
OVERRIDES = ("OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "UR_ADAPTERS_FORCE_LOAD", "UR_ADAPTERS_SEARCH_PATH")


def installed(release: str) -> Path:
    """A virtual environment with this release alone. The wheels put it in the prefix's lib/ and include/."""
    prefix = cache_folder() / "releases" / release
    done = prefix / ".complete"
    if not done.exists():
        print(f"Installing {release} in {prefix}", flush=True)
        uv, python = shutil.which("uv"), str(prefix / "bin/python")
        command = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
        try:
            venv.create(prefix, clear=True, symlinks=True, with_pip=not uv)
            subprocess.run([*command, "-q", *(f"{name}=={release}" for name in PACKAGES)], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise NoRuntimeError(f"release {release} could not be installed: {error}") from error
        done.touch()
    return prefix


def urcts(*arguments: str | Path) -> int:
    environment = {name: value for name, value in os.environ.items() if name not in OVERRIDES}
    command = [sys.executable, "-m", "urcts", *arguments]
    code = subprocess.run(command, env=environment, check=False).returncode
    return code if code >= 0 else 1


def run_each(releases: list[str], out: Path, arguments: list[str]) -> dict[str, int]:
    """The exit code of each run. A release that cannot be installed does not stop the others."""
    codes = {}
    for release in releases:
        print(f"\n=== {release}", flush=True)
        (out / release / "results.json").unlink(missing_ok=True)  # an earlier run's must not be compared
        try:
            codes[release] = urcts("run", "--runtime", installed(release), "--out", out / release, *arguments)
        except NoRuntimeError as error:
            print(f"urcts: {error}", file=sys.stderr)
            codes[release] = error.exit_code
    return codes


def compare_neighbours(releases: list[str], out: Path) -> None:
    finished = [release for release in releases if (out / release / "results.json").is_file()]
    for before, after in itertools.pairwise(finished):
        print(f"\n=== From {before} to {after}", flush=True)
        urcts("compare", out / before, out / after)


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--release", action="append", choices=KNOWN, help="may be repeated; default: all")
    parser.add_argument("--out", type=Path, default=Path("reports/releases"), metavar="DIR")
    options, rest = parser.parse_known_args(words)
    releases = [release for release in KNOWN if release in (options.release or KNOWN)]
    try:
        for option in {"--runtime", "--loader", "--header"} & {word.partition("=")[0] for word in rest}:
            raise UsageError(f"{option} names one runtime; choose releases with --release")
        # Older Level Zero adapters cannot be loaded beside some systems' own libze_loader.
        backend = [] if any(word.startswith("--backend") for word in rest) else ["--backend", "opencl"]
        codes = run_each(releases, options.out, [*backend, *rest])
        compare_neighbours(releases, options.out)
        whole = releases == KNOWN and not rest and max(codes.values()) <= 1
        if whole and release_names.write([options.out / release for release in releases]):
            print("\nThe list of the releases' names has changed: run this again, and commit names.txt")
    except (UrctsError, OSError) as error:
        print(f"urcts: {error}", file=sys.stderr)
        return UsageError.exit_code
    except KeyboardInterrupt:
        return 130
    print()
    for release, code in codes.items():
        print(f"{release}: {f'exit code {code}' if code else 'the gate passed'}")
    return max(codes.values())


if __name__ == "__main__":
    sys.exit(main())
