"""Scores of a synthetic pair of keys match the output of the official scorers. No public data is required."""

import csv

import pytest

from tests.helpers import CASES

OFFICIAL_DIRECTORY = CASES / "official"
EXPECTED_ROWS = list(csv.DictReader((OFFICIAL_DIRECTORY / "printed.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", EXPECTED_ROWS, ids=lambda row: f"{row['score']}-{row['protocol']}")
def test_score_synthetic_keys_matches_official_scorers(cli, row):
    options = "--json", "--metrics", row["score"], "--protocol", row["protocol"]
    actual = cli("score", OFFICIAL_DIRECTORY / "gold.key", OFFICIAL_DIRECTORY / "system.key", *options).json["metrics"][
        row["score"]
    ]
    tolerance = 5e-4 if row["score"] == "v_measure" else 1e-12  # The V-measure scorer prints three decimals.
    assert actual == pytest.approx(float(row["printed"]), abs=tolerance)
