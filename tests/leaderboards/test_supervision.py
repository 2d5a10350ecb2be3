import shutil

import pytest

import wsibench
from tests.helpers import CASES, write_plugin

BASELINES = {"one_cluster", "singletons", "random"}


@pytest.fixture
def run_systems(cli):
    for name, supervision in {"a": "'pretrained'", "b": "'supervised'", "c": None}.items():
        fields = f"supervision = {supervision}"
        cli(f"inducer={name}", write_plugin("return np.arange(n) % 2", name, f"{name}.py", fields))


def test_filter_keeps_baselines_and_ranks_selected_rows_among_themselves(run_systems, cli, rows):
    assert [rows()[label]["supervision"] for label in ("a", "b", "c", "random")] == [
        "pretrained",
        "supervised",
        "undeclared",
        "corpus",
    ]
    filtered = rows("--supervision", "pretrained,undeclared")
    assert filtered.keys() == {"a", "c", *BASELINES} and max(row["rank"] for row in filtered.values()) <= 5
    assert {row["label"] for row in wsibench.leaderboard(supervision="supervised")} == {"b", *BASELINES}
    assert "whose supervision is supervised" in " ".join(cli("leaderboard", "--supervision", "supervised").out.split())
    assert "Did you mean 'llm'" in cli("leaderboard", "--supervision", "llms", status=2).err


def test_tables_show_supervision_and_omit_tokens_if_there_are_none(run_systems, cli):
    for view in ("ranking", "overview"):
        output = cli("leaderboard", "--view", view).out
        assert "supervision" in output.lower() and "pretrained" in output and "Tokens" not in output
    paper = " ".join(cli("leaderboard", "--view", "paper", "--rows", "a,b,random").out.split())
    assert "differ in supervision: pretrained (a); supervised (b)." in paper
    assert "supervision" not in cli("leaderboard", "--view", "paper", "--rows", "a,random").out


def test_invalid_declaration_raises(cli):
    plugin = write_plugin("return [0] * n", fields="supervision = 'pre-trained'")
    assert "Did you mean 'pretrained'" in cli("inducer=mine", plugin, status=2).err


@pytest.mark.parametrize("name", ["format_1", "format_2"])
def test_released_formats_get_supervision_of_built_in_inducers(rows, name):
    shutil.copytree(CASES / name / "results", "results")
    assert {row["inducer"]: row["supervision"] for row in rows().values()}.items() >= {
        ("random", "corpus"),
        ("mine", "undeclared"),
    }
