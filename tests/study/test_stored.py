"""Results that a released version wrote must keep opening. Add archives; never replace one."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pilotage
from tests.study.folders import visible

MAIN_COLUMN = {
    "routes": ("learning", "mig_bits"),
    "forecast": ("forecast", "longitude"),
    "cues": ("comparison", "log_evidence"),
}


@pytest.mark.parametrize("command", MAIN_COLUMN)
@pytest.mark.parametrize(
    "archive", sorted(Path(__file__).parent.glob("stored/*.zip")), ids=lambda p: p.stem
)
def test_stored_results_open_whole(archive, command, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    results, (table, column) = pilotage.load_results(tmp_path / command), MAIN_COLUMN[command]
    assert_allclose(
        getattr(results, table)[column], pd.read_csv(results.folder / f"{table}.csv")[column]
    )
    assert set(results.fits()) == set(results.diagnostics["fit"])
    assert all(fit["posterior"].sizes["draw"] for fit in results.fits().values())
    assert results.findings()


def test_stored_results_are_drawn_again_and_give_way_to_another_command(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "stored/format-1.zip", tmp_path)
    out, fixes = tmp_path / "cues", pilotage.simulate_tracks(1, 3).fixes
    assert pilotage.rebuild_report(out).exists()
    for folder in (out, tmp_path / "fresh"):
        pilotage.check_tracks(fixes, out=folder, report=False)
    assert list(out.glob("replaced/fits/cues-*.nc"))
    shutil.rmtree(out / "replaced")
    assert set(visible(out)) == set(visible(tmp_path / "fresh"))
