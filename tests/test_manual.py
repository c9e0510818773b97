"""The notebooks and the manual's examples run, with real sampling.

Blocks marked ``python`` run, and so do the ``pilotage`` commands in blocks marked ``sh``. Those
that need a cluster, a browser or data from outside the repository are left out.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import nbclient
import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner

import pilotage
from pilotage.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^pilotage (?!view|.*--scheduler|.*\.\./shared)(.*)", re.MULTILINE)


def run(page):
    names = {}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(text, str(page), "exec"), names)
            continue
        for command in COMMAND.findall(text.replace("\\\n", " ")):
            result = CliRunner().invoke(
                main, shlex.split(command, comments=True), catch_exceptions=False
            )
            assert result.exit_code == 0, result.output
    plt.close("all")


@pytest.fixture(scope="module")
def after_the_tutorial(tmp_path_factory):
    """The folder that the other pages' examples expect."""
    folder = tmp_path_factory.mktemp("tutorial")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run(ROOT / "docs/tutorial.md")
    road = {"type": "LineString", "coordinates": [[-1.36, 51.82], [-1.33, 51.81], [-1.32, 51.78]]}
    (folder / "roads.geojson").write_text(json.dumps(road))
    for name, path in zip(("choices", "layouts"), pilotage.squirrel_example(), strict=True):
        pd.read_csv(path).to_excel(folder / f"{name}.xlsx", index=False)
    return folder


@pytest.mark.slow
@pytest.mark.xdist_group("manual")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, after_the_tutorial, tmp_path, monkeypatch):
    assert (after_the_tutorial / "figure.pdf").exists()
    if page.stem != "tutorial":
        monkeypatch.chdir(shutil.copytree(after_the_tutorial, tmp_path / "work"))
        run(page)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_the_notebook_runs_and_draws(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "ARCHITECTURE.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_names_every_setting_command_and_public_name():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    names = [
        *pilotage.Settings.model_fields,
        *pilotage.__all__,
        *(f"pilotage {c}" for c in main.commands),
    ]
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []
