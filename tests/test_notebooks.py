"""Each notebook runs in IPython, in a separate process, as it would in a kernel."""

import subprocess
import sys

import pytest
from support.builders import PROJECT_ROOT

RUNNER_SCRIPT = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.enable_gui = lambda _: None
for cell in json.load(open(sys.argv[1], encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        outcome = shell.run_cell("".join(cell["source"]))
        outcome.raise_error()
        print(*shell.display_formatter.format(outcome.result)[0])
"""


@pytest.mark.parametrize("notebook", sorted((PROJECT_ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_images(notebook, working_directory, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(working_directory))
    process = subprocess.run([sys.executable, "-c", RUNNER_SCRIPT, notebook], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout
    assert process.stdout.count("image/png") >= 2
