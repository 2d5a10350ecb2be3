"""The scores that others have published for systems whose predictions are unavailable."""

from dataclasses import dataclass

from wsibench.cache.download import DATA_DIRECTORY
from wsibench.leaderboards.boards import Board


@dataclass(frozen=True)
class QuotedResult:
    dataset: str
    """The title of the leaderboard, which includes any subset."""
    system: str
    supervision: str
    scores: dict[str, float]
    """The official scores, by name."""
    source: str
    caveat: str
    """What limits a comparison with the rows of the leaderboard, if anything is known to."""


def read_quoted_results() -> list[QuotedResult]:
    results = []
    for line in (DATA_DIRECTORY / "quoted.tsv").read_text(encoding="utf-8").splitlines():
        dataset, system, supervision, scores_text, source, *caveat = line.split("\t")
        scores = {name: float(value) for name, value in (pair.split("=") for pair in scores_text.split())}
        results.append(QuotedResult(dataset, system, supervision, scores, source, "".join(caveat)))
    return results


def select_quoted_results(board: Board) -> list[QuotedResult]:
    """Return the results for the dataset and the supervision of `board`. A selection of rows has none."""
    return [
        result
        for result in ([] if board.selected_labels else read_quoted_results())
        if result.dataset == board.benchmark.title and result.supervision in (board.supervision or [result.supervision])
    ]
