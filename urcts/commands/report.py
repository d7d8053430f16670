"""Write one HTML page from the results of any number of runs.

The results are compared with the known deviations again. The exit code says whether the page was written,
and not whether the gate passed.
"""

import argparse
from pathlib import Path

from urcts.commands import _stored
from urcts.errors import UsageError
from urcts.paths import write_atomically
from urcts.report import badge, github, page, scores
from urcts.report.folder import refuse_foreign
from urcts.report.matrix import Matrix
from urcts.report.runs import judge_all, place
from urcts.results import history, store
from urcts.results.model import Results
from urcts.results.text import line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help=_stored.RESULTS_HELP)
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="RESULTS",
        help="show what is new or fixed since these earlier results",
    )
    _stored.add_expectations(parser)
    _stored.add_no_untriaged(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("reports"),
        metavar="FILE|DIR",
        help="write to this file if its name ends in .html, or else write index.html, scores.json and "
        "badge.svg to this folder (default: %(default)s)",
    )
    parser.add_argument(
        "--history",
        type=Path,
        metavar="FILE",
        help="show the earlier runs that this file holds, and add the new ones to it",
    )
    parser.add_argument(
        "--earlier",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="RESULTS",
        help="add these earlier runs to the history",
    )
    parser.add_argument(
        "--run-url", default="", metavar="URL", help="link this run to this address in the history"
    )
    parser.add_argument(
        "--allow-missing",
        action="store_true",
        help="show results that are missing or damaged as a failure of the gate, and go on",
    )
    _stored.add_summary(parser)
    parser.add_argument(
        "--annotate",
        action="store_true",
        help="print a GitHub annotation for each cause that no entry accepts",
    )


def _targets(out: Path) -> dict[str, Path]:
    """By their usual names."""
    if out.suffix in (".html", ".htm") and not out.is_dir():
        targets = {"index.html": out}
    else:
        targets = {name: out / name for name in ("index.html", "scores.json", "badge.svg")}
    if targets["index.html"].parent.is_file():
        raise UsageError(f"--out {out}: name a folder, or a file that ends in .html")
    for name, target in targets.items():
        refuse_foreign(target, name)
    return targets


def _sources(paths: list[Path], allow_missing: bool) -> tuple[dict[str, Results], list[str]]:
    """The results that can be read, and why the others cannot."""
    sources, missing = {}, []
    for path in paths:
        try:
            sources[str(path)] = store.load(path)
        except UsageError as error:
            if not allow_missing:
                raise
            missing.append(line(f"no results from {error}"))
    return sources, missing


def main(arguments: argparse.Namespace) -> int:
    targets = _targets(arguments.out)
    if arguments.history and arguments.history.resolve() in map(Path.resolve, targets.values()):
        raise UsageError(f"--history {arguments.history}: the report is written there")
    past = history.load(arguments.history)
    known = _stored.load_expectations(arguments)
    sources, missing = _sources(arguments.results, arguments.allow_missing)
    baseline = store.load(arguments.baseline) if arguments.baseline else None
    matrix = Matrix(judge_all(sources, known, baseline), known, missing, past)
    for path in arguments.earlier:
        matrix.record(place(judge_all({str(path): store.load(path)}, known, None)))
    matrix.record(matrix.placed, arguments.run_url)

    devices = [each.scored for each in matrix.placed]
    contents = {
        "index.html": page.render(matrix),
        "scores.json": scores.as_json(devices).encode(),
        "badge.svg": badge.render(devices).encode(),
    }
    for name, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, contents[name])
    if arguments.history:
        history.save(past, arguments.history)
    if arguments.summary:
        _stored.append_summary(arguments.summary, github.job_summary(matrix))
    if arguments.annotate:
        for annotation in github.annotations(matrix):
            print(annotation)
    print(line(str(targets["index.html"])))
    return 0
