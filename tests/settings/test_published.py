import json
import re
import zipfile
from pathlib import Path

import pytest

import pilotage
from pilotage.settings import PUBLISHED, resolve

FORMAT_1 = Path(__file__).parents[1] / "study/stored/format-1.zip"


def test_the_flag_equals_the_settings_that_it_stands_for():
    spelt_out = resolve(**PUBLISHED, forecast_model="published")
    assert dict(resolve(published=True)) == dict(spelt_out) | {"published": True}


def test_turning_the_flag_off_restores_every_default():
    assert dict(resolve(resolve(published=True), published=False)) == dict(resolve())


def test_a_published_run_of_format_1_gains_the_settings_that_it_lacks():
    stored = json.loads(zipfile.ZipFile(FORMAT_1).read("forecast/run.json"))["settings"]
    stored |= {name: PUBLISHED[name] for name in stored.keys() & PUBLISHED.keys()}
    settings = resolve(**stored | {"published": True})
    assert (settings.route_model, settings.forecast_model) == ("published", "published")
    assert not settings.merge_waypoints and not settings.withhold_waypoints
    assert dict(resolve(**settings.model_dump(mode="json"))) == dict(settings)


def test_a_setting_that_contradicts_the_flag_is_refused():
    with pytest.raises(pilotage.InputError, match="published fixes merge_waypoints"):
        resolve(published=True, merge_waypoints=True)


def test_only_a_forecast_minds_a_second_choice_of_its_model():
    settings = resolve(published=True, forecast_model="one_route")
    for forecast in (pilotage.forecast_routes, pilotage.compare_forecasts):
        with pytest.raises(pilotage.InputError, match="leave one out"):
            forecast([], config=settings)


def test_only_the_settings_read_the_flag():
    files = Path(pilotage.__file__).parent.rglob("*.py")
    readers = {f.parent.name for f in files if re.search(r"\.published\b", f.read_text("utf-8"))}
    assert readers == {"settings"}
