import numpy as np

from pilotage.report.controls.phrases import estimate
from pilotage.report.controls.record import Control, methods


def test_phrases():
    row = {"estimate": 1.04, "lower": -0.0123, "upper": 1234.5, "unit": "m", "p": 0.0449}
    assert estimate(row, True, "p") == "+1.0 m (95% CI -0.012 to +1234; p = 0.045)"
    assert estimate(row | {"lower": np.nan, "unit": "%"}) == "1.0%"
    texts = ["Both at 0.05. One.", "", "Both at 0.05. Two."]
    assert methods(Control("", "", "yes", "", t) for t in texts) == ["Both at 0.05. One.", "Two."]
