"""`index.html`: the files of web/ and the compressed data, in one page that needs no network."""

import base64
import gzip
import hashlib
from pathlib import Path

import jinja2
import msgspec

from urcts import __version__
from urcts.report import page_data
from urcts.report.matrix import Matrix

_WEB = Path(__file__).with_name("web")
#: They become one module, in this order.
_SCRIPTS = (
    "dom data state search selection copy case failures scores summary matrix ledger slowest controls main"
)


def _source(name: str) -> str:
    return (_WEB / name).read_text("utf-8")


def _allow(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


def render(matrix: Matrix) -> bytes:
    data = page_data.pack(matrix)
    packed = gzip.compress(msgspec.json.encode(data), compresslevel=6, mtime=0)
    style = _source("style.css")
    script = "\n".join(_source(f"{name}.js") for name in _SCRIPTS.split())
    page: str = jinja2.Template(_source("index.html"), autoescape=True).render(
        policy=f"default-src 'none'; img-src data:; style-src {_allow(style)}; script-src {_allow(script)}",
        passed=matrix.passed,
        devices=len(matrix.placed),
        emulated=sum(each.column.device.emulated for each in matrix.placed),
        version=__version__,
        style=style,
        script=script,
        data=base64.b64encode(packed).decode(),
    )
    return page.encode()
