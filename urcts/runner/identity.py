"""Says exactly which build is tested."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from urcts import system
from urcts.cache import digest_of
from urcts.errors import NoRuntimeError
from urcts.results import variables
from urcts.results.model import Runtime, Statement
from urcts.runtime.binding import read_header
from urcts.runtime.build_tree import commit_of, source_folders
from urcts.runtime.locate import Installation, is_archive
from urcts.runtime.names import new_names
from urcts.runtime.plug_ins import adapter_files, is_adapter, is_loader
from urcts.runtime.releases import RELEASES


@cache
def _digest_in(file: str, _state: object) -> str:
    return digest_of(file)


def _digest(file: str) -> str:
    state = os.stat(file)
    return _digest_in(file, (state.st_ino, state.st_size, state.st_mtime_ns))


def rebuilt(runtime: Runtime) -> list[str]:
    """The libraries that are no longer as they were described."""
    return [
        file
        for file, digest in runtime.libraries.items()
        if not os.path.isfile(file) or _digest(file) != digest
    ]


def refuse_foreign(installation: Installation, loaded: Iterable[str]) -> None:
    """An adapter is the runtime's own if it lies beside its loader, or if the user named its place."""
    files = [Path(file) for file in loaded]
    homes = [file.parent for file in files if is_loader(file)]
    if not installation.is_thin or not homes:
        homes.append(installation.home)
    own = {file.resolve() for home in homes for file in adapter_files(home)}
    for file in files:
        if is_adapter(file) and file.resolve() not in own:
            raise NoRuntimeError(
                f"the loader took {file}, which belongs to another runtime. Take its folder off "
                f"{system.LIBRARY_PATH}, or put it in UR_ADAPTERS_SEARCH_PATH if you mean to test it."
            )


def describe_runtime(installation: Installation, loaded: Iterable[str], label: str) -> Runtime:
    """`loaded` are UR's libraries in the processes that listed the devices."""
    spec, _ = read_header(installation.header)
    loader = installation.own_loader if installation.is_static else installation.loader
    # A library that was linked here stands for the user's archives.
    archives = [file for file in installation.linked_with if is_archive(Path(file))]
    used = [loader, *archives, *(file for file in loaded if file != installation.loader)]
    libraries = {file: _digest(file) for file in dict.fromkeys(used)}
    # The id must not depend on which adapters the options or the drivers let a run load.
    home = installation.home
    whole = {*libraries.values(), *(_digest(str(file)) for file in adapter_files(home)), spec.digest}
    sources = [*source_folders(home.parent), *Path(installation.header).parents[1:3]]
    environment, withheld = variables.sorted_out({**os.environ, **installation.environment})
    return Runtime(
        id=hashlib.sha256(" ".join(sorted(whole)).encode()).hexdigest()[:12],
        release=RELEASES.get(spec.digest[:12], ""),
        api_version=spec.api_version,
        loader=loader,
        header=installation.header,
        header_id=spec.digest[:12],
        label=label,
        commit=next((commit_of(each) for each in sources if (each / "source/loader").is_dir()), ""),
        libraries=libraries,
        linked_with=installation.linked_with,
        icd_loader_folder=installation.icd_loader_folder,
        sanitizers=installation.sanitizers,
        environment=environment,
        other_variables=withheld,
        new_names=new_names(spec),
        statements=[Statement(s.key, s.text, s.kind) for s in spec.all_statements()],
        codes={name: function.codes for name, function in spec.functions.items()},
    )
