import pytest

import asrkit
from asrkit import AsrkitError

SYSTEMS = """
[conditions]
white = "noise('white', snr=8)"

[systems]
plain = "mfcc | deltas"
vote = { combine = ["plain", "sizes", "cms"] }
sizes = { frontend = "mfcc | cmvn", states = [3, 6] }
"""


def test_a_combination_is_a_row_of_its_members_votes_and_no_rival_to_them(study, tmp_path):
    results = asrkit.run_study(study(SYSTEMS, 'baselines = ["cms"]'), tmp_path / "out")
    members = ["plain", "sizes states=3", "sizes states=6", "cms"]
    heard = {name: results.cells[name, "white", "test"].hypotheses[0] for name in results.systems}
    assert results.systems == ["plain", "vote", *members[1:]]
    assert heard["vote"] == asrkit.combine([heard[name] for name in members]).texts != heard["plain"]
    assert results.rivals("vote") == members and "vote" not in results.rivals("plain")
    assert "vote" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('combine = ["plain", "size"]', "size.*sizes"),
        ('combine = ["sizes", "sizes"]', "at least 3 different systems"),
        ('combine = "plain"', "a list of other systems"),
        ('combine = ["plain", "sizes"], states = 4', "takes no states"),
    ],
)
def test_a_combination_that_cannot_vote_is_refused(study, table, message):
    with pytest.raises(AsrkitError, match=message):
        asrkit.run_study(study(SYSTEMS.replace('combine = ["plain", "sizes", "cms"]', table)))
