"""Write one self-contained page from the results of any number of runs.

The results are judged afresh. The exit code says whether the page was written, not whether the gate passed.
"""

import argparse
from pathlib import Path

from urcts.commands import _stored
from urcts.errors import UsageError
from urcts.paths import write_atomically
from urcts.report import page
from urcts.report.folder import refuse_foreign
from urcts.report.runs import judge_all
from urcts.results import store
from urcts.results.text import line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help=_stored.RESULTS_HELP)
    parser.add_argument(
        "--baseline", type=Path, metavar="RESULTS", help="show what is new or fixed since these"
    )
    _stored.add_expectations(parser)
    _stored.add_no_untriaged(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("reports"),
        metavar="FILE|DIR",
        help="a file whose name ends in .html, or a folder for index.html (default: %(default)s)",
    )


def main(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out
    target = out if out.suffix in (".html", ".htm") and not out.is_dir() else out / "index.html"
    if target.parent.is_file():
        raise UsageError(f"--out {out}: name a folder, or a file that ends in .html")
    refuse_foreign(target, "index.html")
    known = _stored.load_expectations(arguments)
    sources = {str(path): store.load(path) for path in arguments.results}
    baseline = store.load(arguments.baseline) if arguments.baseline else None
    content = page.render(judge_all(sources, known, baseline), known)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, content)
    print(line(str(target)))
    return 0
