"""The manual's examples work, and its links lead somewhere. docs/architecture.md gives the conventions."""

import argparse
import doctest
import os
import random
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest.mock import Mock

import pytest
from markdown_it import MarkdownIt

import noxfile
from tests.running import environment
from urcts import cli
from urcts.paths import SUITE
from urcts.results import expectations, model

PAGES = [
    *SUITE.glob("*.md"),
    *sorted(SUITE.glob("docs/*.md")),
    *(SUITE / folder / "README.md" for folder in ("conformance", "tools/faulty", "reports/reference")),
]
#: A command follows `$ `, and goes on while a line ends in a backslash or leaves a quote open.
STEP = re.compile(r"^\$ ((?:'[^']*'|\\\n|[^'\n])*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
#: What the manual passes on to pytest.
PYTEST = argparse.ArgumentParser(prog="pytest")
PYTEST.add_argument("paths", nargs="*")
PYTEST.add_argument("-k")
PYTEST.add_argument("-n", type=int)


def name_of(page):
    return str(page.relative_to(SUITE))


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks(page, pattern):
    """The blocks of code whose opening fence matches, each with the match."""
    fences = [token for token in tokens(page) if token.type == "fence"]
    return [(found, each.content) for each in fences if (found := re.search(pattern, each.info))]


def pages_with(pattern):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, pattern)], ids=name_of)


def steps(page):
    """Each command of the page, with the output that it shows."""
    for found, text in blocks(page, r'^console$|title="(.+)"'):
        if found[1]:
            yield f"printf %s {shlex.quote(text)} > {found[1]}", ""
        else:
            assert STEP.sub("", text) == "", "a console block starts with `$ `, and closes its quotes"
            yield from STEP.findall(text)


@pages_with("^console$")
def test_commands_print_what_the_page_shows(page, tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/reference").symlink_to(SUITE / "reports/reference")
    examples = list(steps(page))
    script = "".join(f"{command}\nstatus=$?; printf '\\0'; (exit $status)\n" for command, _ in examples)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    core = str(random.choice(list(os.sched_getaffinity(0))))  # so that a run has one worker on any machine

    printed = subprocess.run(
        ["taskset", "-c", core, "bash", "-c", script],
        cwd=tmp_path,
        env=environment(PATH=path, VIRTUAL_ENV=sys.prefix, PYTHONPATH=SUITE, PYTHONUNBUFFERED=1, COLUMNS=80),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    ).stdout

    for (command, shown), output in zip(examples, printed.split("\0")[:-1], strict=True):
        if not doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS):
            pytest.fail(f"$ {command}\nThe page shows:\n{shown}\nIt prints:\n{output}", pytrace=False)


class Parsed(Exception):
    """Stops a program once it has read its arguments."""


def parse_for_module(module, words):
    """Start the module, let its own parser read the words, and give the options and the words left over."""

    def stopping(method):
        def parse(parser, _arguments=None):
            patch.undo()  # one of these methods calls the other
            result = method(parser, words)
            raise Parsed(*result) if isinstance(result, tuple) else Parsed(result, None)

        return parse

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Parsed) as parsed:
        for name in ("parse_args", "parse_known_args"):
            patch.setattr(argparse.ArgumentParser, name, stopping(getattr(argparse.ArgumentParser, name)))
        runpy.run_path(str(SUITE / f"{module.replace('.', '/')}.py"), run_name="__main__")
    return parsed.value.args


def parse_for_session(name, words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(noxfile, "module", start := Mock())
        patch.setenv("ROCM_PATH", "")
        getattr(noxfile, name)(Mock(posargs=words))
    if start.called and start.call_args.args[1] != "fixtures.sources":  # which has no parser
        parse(["python", "-m", *start.call_args.args[1:], *words])


def parse(words):
    """Exits, as a program would, if this is a command of the project's and its parser refuses it."""
    match words:
        case ["urcts", *rest] | ["python", "-m", "urcts", *rest]:
            arguments = cli._parsed(cli._parser(rest[0]), rest)
            paths = PYTEST.parse_args(getattr(arguments, "pytest_arguments", [])).paths
            assert [path for path in paths if not (SUITE / path).exists()] == []
        case ["nox", "-s", name] | ["nox", "-s", name, "--", *_]:
            parse_for_session(name, words[4:])
        case ["nox", *_]:
            sys.exit("write `nox -s SESSION -- ARGUMENTS`")
        case ["python", "-m", module, *rest] if module.startswith(("tools.", "standins.")):
            options, left = parse_for_module(module, rest)
            if left is not None:
                parse(["urcts", getattr(options, "command", "run"), *left])
        case ["python", "-m", module]:
            assert (SUITE / f"{module.replace('.', '/')}.py").is_file()


def command_lines(text):
    """Without comments, redirections, and the variables in front."""
    for line in re.split(r"\n|&&", text.replace("\\\n", " ")):
        words = shlex.split(line.partition(" > ")[0], comments=True)
        yield [word for word in words if not re.match(r"[A-Z_]+=", word)]


@pytest.fixture
def anywhere(tmp_path, monkeypatch):
    """The reader has any tool that an example names. A refused `urcts run` clears its folder."""
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.chdir(tmp_path)


@pages_with("^sh$")
def test_commands_that_cannot_run_here_are_accepted_by_their_parsers(page, anywhere):
    refused = []
    for words in (words for _, text in blocks(page, "^sh$") for words in command_lines(text)):
        try:
            parse(words)
        except SystemExit:
            refused.append(shlex.join(words))

    assert refused == []


@pytest.mark.parametrize(
    "line",
    [
        "urcts gate reports --basline old",
        "A=1 urcts run --runtim build  # pytest would get it",
        "nox -s conformance --backend cuda",
        "nox -s emulated -- --backend metal",
        "nox -s emulated -- --command explore --minute 1",
        "nox -s faults -- --faults any",
        "python -m tools.causes",
    ],
)
def test_a_wrong_command_would_be_refused(line, anywhere):
    [words] = command_lines(line)

    with pytest.raises(SystemExit):
        parse(words)


@pages_with("quotes=")
def test_quoted_code_is_still_in_its_file(page):
    for found, text in blocks(page, 'quotes="(.+)"'):
        assert " ".join(text.split()) in " ".join((SUITE / found[1]).read_text().split()), found[1]


def anchors(page):
    """As GitHub makes them from the headings."""
    every = tokens(page)
    headings = [every[at + 1].content for at, token in enumerate(every) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_nowhere(link, folder, page=None):
    path, _, anchor = link.partition("#")
    target = (folder / path).resolve() if path else page
    return not target.exists() or (bool(anchor) and anchor not in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_a_file_and_a_heading(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    links = [link for child in inline if (link := child.attrs.get("href") or child.attrs.get("src"))]

    assert [link for link in links if "://" not in link and leads_nowhere(link, page.parent, page)] == []


def test_pages_that_the_code_names_exist():
    folders = [".ci", ".github", "conformance", "fixtures", "standins", "tests", "tools", "urcts"]
    files = [*SUITE.glob("*.toml"), *(file for name in folders for file in (SUITE / name).rglob("*"))]
    texts = (file.read_text(errors="replace") for file in files if file.is_file() and file.suffix != ".pyc")
    named = {link for text in texts for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", text)}

    assert named
    assert [link for link in named if leads_nowhere(link, SUITE)] == []


def test_the_readme_lists_every_page():
    readme = (SUITE / "README.md").read_text()

    assert [page.name for page in SUITE.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []


def undocumented(names, page):
    text = (SUITE / "docs" / page).read_text()
    return sorted(name for name in names if not re.search(rf"[` ]{re.escape(name)}[` ]", text))


def test_every_command_option_and_session_is_documented():
    [commands] = [action.choices for action in cli._parser(None)._actions if action.dest == "command"]
    options = {
        name for each in commands.values() for action in each._actions for name in action.option_strings
    }
    sessions = re.findall(r"@nox.session.*\ndef (\w+)", (SUITE / "noxfile.py").read_text())

    assert sessions
    assert undocumented({*commands, *options, *sessions} - {"-h"}, "commands.md") == []


@pytest.mark.parametrize(
    ("page", "tables"),
    [
        ("adapters-toml.md", [expectations.Adapter, expectations.Deviation, expectations.Profile]),
        ("results-json.md", [model.Results, model.Case, model.Failure, model.Device, model.Runtime]),
    ],
)
def test_every_key_of_a_format_is_documented(page, tables):
    assert undocumented({key for table in tables for key in table.__struct_fields__}, page) == []
