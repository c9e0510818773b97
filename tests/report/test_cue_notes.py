import pandas as pd

from pilotage.report.cues.notes import with_notes


def test_a_note_says_why_a_cue_has_no_weight():
    table = pd.DataFrame({"tangle": [(), ("EX",), ("IN", "EX", "CO")]})
    assert with_notes(table).to_dict("list") == {
        "note": [
            "",
            "EX favours no place over another in these layouts",
            "these layouts cannot tell IN from EX and CO",
        ]
    }
