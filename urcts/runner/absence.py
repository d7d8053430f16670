"""Says why an adapter gave no device."""

import os
import re
from pathlib import Path

from urcts.results.expectations import Adapter
from urcts.runtime.discovery import FoundAdapter


def why_no_device(adapter: FoundAdapter) -> str:
    if adapter.devices:
        return "ONEAPI_DEVICE_SELECTOR excludes its devices"
    return "" if adapter.error else "the adapter loaded and found no device"


def why_not_loaded(name: str, table: Adapter, log: str, loader: Path) -> str:
    library = f"libur_adapter_{name}.so"
    errors = re.findall(
        r"(\S+): cannot open shared object file", "\n".join(row for row in log.splitlines() if library in row)
    )
    if lacking := [error for error in errors if library not in error]:
        return f"its adapter needs {lacking[0]}, which is not installed"
    selector = os.environ.get("ONEAPI_DEVICE_SELECTOR", "").lower()
    named = table.backend in selector or "*:" in selector or selector.startswith("!")
    if selector and (not named or f"!{table.backend}" in selector):
        return "ONEAPI_DEVICE_SELECTOR excludes it"
    if errors and not any(loader.parent.glob(f"{library}*")):
        return f"this runtime has no {library}"
    if any(loader.parent.glob(f"{library}*")):
        return "its adapter is there and found no driver"
    return "the runtime lacks the adapter, or the adapter found no driver"
