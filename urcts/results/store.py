"""Reads and writes `results.json`, plain or compressed."""

import gzip
import json
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any

import msgspec

from urcts.errors import UsageError
from urcts.loading import no_collection
from urcts.paths import write_atomically
from urcts.results import doubts, old_traces, text
from urcts.results.model import FORMAT, Results

#: The most bytes of JSON that are read, after decompression.
SIZE_LIMIT = 512 * 2**20
NAMES = ("results.json", "results.json.gz", "results.json.xz")
#: For each older format, what turns its document into one of the next format.
MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
_SHARD = re.compile(r"([1-9][0-9]{0,3})/([1-9][0-9]{0,3})")


class _Header(msgspec.Struct):
    format: int


def load(path: Path | str) -> Results:
    """Read a results file, or the one in an output folder."""
    file = _locate(Path(path))
    try:
        results = _decode(_read(file))
        _check(results)
    except OSError as error:
        raise UsageError(f"{file}: cannot read it: {error.strerror or error}") from None
    except (EOFError, lzma.LZMAError, zlib.error) as error:
        raise UsageError(f"{file}: damaged or truncated: {error}") from None
    except msgspec.ValidationError as error:
        raise UsageError(f"{file}: not a results file of urcts: {text.line(str(error), 300)}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"{file}: truncated, or not JSON: {text.line(str(error), 300)}") from None
    except ValueError as error:
        raise UsageError(f"{file}: {text.line(str(error), 400)}") from None
    for case in results.cases:
        old_traces.migrate(case)
        doubts.migrate(case)
    return results


def save(results: Results, path: Path | str) -> None:
    """Write atomically, compressed if the name ends in `.gz` or `.xz`."""
    file = Path(path)
    try:
        data = msgspec.json.encode(results)
    except UnicodeEncodeError:
        # Undecodable bytes in a path or a log must not cost the whole run.
        document = json.dumps(msgspec.to_builtins(results), ensure_ascii=False)
        data = document.encode(errors="replace")
    if file.suffix == ".gz":
        data = gzip.compress(data, mtime=0)
    elif file.suffix == ".xz":
        data = lzma.compress(data)
    write_atomically(file, data)


def _locate(path: Path) -> Path:
    if not path.is_dir():
        return path
    for name in NAMES:
        if (path / name).exists():
            return path / name
    raise UsageError(f"{path}: this folder holds no results.json")


def _read(file: Path) -> bytearray:
    too_large = ValueError(f"larger than the limit of {SIZE_LIMIT // 2**20} MiB of JSON")
    if file.stat().st_size > SIZE_LIMIT:
        raise too_large
    data = bytearray()
    with _OPENERS.get(file.suffix, open)(file, "rb") as stream:
        while chunk := stream.read(2**20):
            data += chunk
            if len(data) > SIZE_LIMIT:
                raise too_large
    return data


def _decode(data: bytearray) -> Results:
    encoding = json.detect_encoding(data)
    document = data if encoding == "utf-8" else data.decode(encoding)
    version = msgspec.json.decode(document, type=_Header).format
    if version == FORMAT:
        # Traces are millions of objects with no cycle, which the collector would go through repeatedly.
        with no_collection():
            return msgspec.json.decode(document, type=Results)
    if version > FORMAT:
        raise ValueError(f"format {version} is newer than this urcts reads ({FORMAT}); upgrade urcts")
    if version not in MIGRATIONS:
        raise ValueError(f"there is no format {version}")
    content = msgspec.json.decode(document)
    for step in range(version, FORMAT):
        content = MIGRATIONS[step](content)
    return msgspec.convert({**content, "format": FORMAT}, Results)


def _check(results: Results) -> None:
    _refuse_repeats("case", (case.key for case in results.cases))
    _refuse_repeats("device", (device.slug for device in results.devices))
    _refuse_repeats("runtime", (runtime.id for runtime in results.runtimes))
    _refuse_repeats("shard", results.shards)
    for shard in results.shards:
        found = _SHARD.fullmatch(shard)
        if not found or int(found[1]) > int(found[2]):
            raise ValueError(f"the shard {shard!r} is not of the form I/N")
    if len({shard.partition("/")[2] for shard in results.shards}) > 1:
        raise ValueError(f"the shards {', '.join(results.shards)} are of different splits")


def _refuse_repeats(noun: str, keys: Iterable[Hashable]) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"the {noun} {key!r} appears {count} times")
