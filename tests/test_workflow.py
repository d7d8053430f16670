"""The GitHub workflow is valid."""

import subprocess

from tools.conda import prefix_with
from urcts.paths import SUITE


def actionlint(workflow):
    command = [
        prefix_with("actionlint") / "bin/actionlint",
        "-config-file",
        ".github/actionlint.yaml",
        workflow,
    ]
    return subprocess.run(command, cwd=SUITE, capture_output=True, text=True)


def test_actionlint_accepts_the_workflow():
    done = actionlint(".github/workflows/conformance.yml")
    assert done.returncode == 0, done.stdout + done.stderr


def test_actionlint_would_refuse_a_wrong_one(tmp_path):
    workflow = (SUITE / ".github/workflows/conformance.yml").read_text()
    (tmp_path / "wrong.yml").write_text(workflow.replace("github.event_name", "github.event_nam"))
    assert "event_nam" in actionlint(tmp_path / "wrong.yml").stdout
