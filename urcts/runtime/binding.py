"""Binds a loader with cffi, from that runtime's own header."""

import io
import pickle
from ctypes import CDLL
from functools import cache
from pathlib import Path
from typing import Any

import _cffi_backend

from urcts import spec as spec_package
from urcts import system
from urcts.cache import cached
from urcts.errors import NoRuntimeError
from urcts.loading import loading
from urcts.runtime.releases import rename_enumerators
from urcts.spec import Spec, parse

_LARGEST_HEADER = 16 << 20


def _generate(spec: Spec, header: str) -> str:
    """The source of cffi's out-of-line module, which loads some ten times faster than a parse."""
    import cffi
    from cffi.recompiler import make_py_source

    ffi = cffi.FFI()
    source = io.StringIO()
    try:
        ffi.cdef(spec.declarations)
        make_py_source(ffi, "ur_api", source)
    except (cffi.CDefError, cffi.FFIError, cffi.VerificationError) as error:
        raise NoRuntimeError(f"{header} has a declaration that cannot be bound: {error}") from error
    return source.getvalue()


@cache
@loading()
def read_header(header: str) -> tuple[Spec, Any]:
    """The spec and its cffi types, cached by the header's text and the parser's."""
    if Path(header).stat().st_size > _LARGEST_HEADER:
        raise NoRuntimeError(f"{header} is not a ur_api.h: it is larger than 16 MiB")
    text = Path(header).read_bytes()
    parser = [file.read_bytes() for file in sorted(Path(spec_package.__file__).parent.glob("*.py"))]

    def parsed() -> bytes:
        spec = parse(text.decode(errors="replace"), header)
        return pickle.dumps((spec, _generate(spec, header)))

    key = b"".join([text, _cffi_backend.__version__.encode(), *parser])
    spec, source = pickle.loads(cached("header", key, parsed))
    module: dict[str, Any] = {}
    exec(source, module)
    rename_enumerators(spec)
    return spec, module["ffi"]


def open_loader(loader: str, header: str) -> tuple[Any, CDLL]:
    """The library for cffi and for the system, once it is seen to export what the header declares."""
    spec, ffi = read_header(header)
    try:
        loaded = system.load_library(loader)
    except OSError as error:
        raise NoRuntimeError(
            f"{loader} cannot be loaded: {str(error).rpartition(': ')[2]} ({error})"
        ) from error
    # cffi never unloads a library that it is given as a handle. An adapter's threads may outlive our objects.
    library = ffi.dlopen(ffi.cast("void *", loaded._handle))
    missing = [name for name in spec.functions if not _exports(ffi, library, name)]
    if "urAdapterGet" in missing:
        raise NoRuntimeError(f"{loader} is not a UR loader: it does not export urAdapterGet")
    if missing:
        raise NoRuntimeError(
            f"{header} does not match {loader}, which lacks {len(missing)} of its entry points "
            f"({', '.join(missing[:3])}). Use the header of the loader's own release."
        )
    return library, loaded


def _exports(ffi: Any, library: Any, name: str) -> bool:
    try:
        getattr(library, name)
    except (AttributeError, ffi.error):
        return False
    return True
