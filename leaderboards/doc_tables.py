"""The tables of the README and the docs that contain values from this directory's store.

A page marks a table's position with `<!-- table: NAME -->`. The text from there to the next blank line is replaced.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from wsibench.leaderboards.boards import Board, build_board, load_records_by_board
from wsibench.leaderboards.overall import Overall, build_overall
from wsibench.leaderboards.quoted import select_quoted_results
from wsibench.leaderboards.rows import Row
from wsibench.leaderboards.selection import filter_by_supervision
from wsibench.leaderboards.verdict import format_p_number
from wsibench.metrics.catalog import MetricCatalog
from wsibench.stats.resampling import compute_p_values
from wsibench.store.repository import Store

DATASETS = {
    "semeval2013": "SemEval-2013",
    "semeval2010": "SemEval-2010",
    "coarsewsd20": "CoarseWSD-20",
    "semcor-wsi": "SemCor-WSI",
    "dwug-en": "DWUG EN",
    "dwug-de": "DWUG DE",
    "dwug-de-sense": "DWUG DE Sense",
    "nordiachange": "NorDiaChange",
    "russe-bts": "RUSSE bts-rnc",
    "russe-test": "RUSSE test",
}
TUNED_SYSTEMS = ["sigil", "aiku", "schutze", "hdp", "graph"]
_MARKED_TABLE = re.compile(r"^(<!-- table: (\w+) -->\n)(?:.+\n)*", re.MULTILINE)


class Results:
    """The store's boards, by the name of their dataset."""

    def __init__(self, store: Path) -> None:
        self._store = Store(store)
        self._records = {
            records[0].plan.benchmark.name: records for records in load_records_by_board(self._store, None, None)
        }
        self.boards = {
            dataset: build_board(records, None, self._store, MetricCatalog)
            for dataset, records in self._records.items()
        }

    def build_overall(self, supervision: str) -> Overall:
        """Return the overall scores of the baselines and the rows with that `supervision`."""
        return build_overall([filter_by_supervision(board, [supervision]) for board in self.boards.values()])

    def build_official_board(self, dataset: str) -> Board:
        """Return the board of `dataset`, ranked by its official score."""
        return build_board(self._records[dataset], self.boards[dataset].official_score.name, self._store, MetricCatalog)

    def get_row(self, dataset: str, label: str) -> Row:
        return {row.label: row for row in self.boards[dataset].rows}[label]

    def get_value(self, dataset: str, label: str, score: str = "") -> float:
        """Return a score of a row. The default is the adjusted primary metric, by which the board is ranked."""
        board = self.boards[dataset]
        return self.get_row(dataset, label).get_value(board.catalog[score] if score else board.score)

    def format_scores(self, dataset: str, label: str, score_names: Iterable[str]) -> list[str]:
        return [format_number(self.get_value(dataset, label, score)) for score in score_names]

    def compute_difference(self, dataset: str, a: str, b: str) -> float:
        return self.get_value(dataset, a) - self.get_value(dataset, b)

    def is_significant(self, dataset: str, a: str, b: str) -> bool:
        """Return whether the paired test of `wsibench compare` finds rows `a` and `b` different at p < 0.01."""
        score = self.boards[dataset].score
        (p,) = compute_p_values(
            score.combine, self.get_row(dataset, a).get_parts(score), [self.get_row(dataset, b).get_parts(score)]
        )
        return p < 0.01

    def format_difference(self, dataset: str, a: str, b: str) -> str:
        text = format_number(self.compute_difference(dataset, a, b), "+")
        return f"**{text}**" if self.is_significant(dataset, a, b) else text


def format_number(value: float, sign: str = "") -> str:
    return f"{value:{sign}z.3f}".replace("0.", ".").replace("-", "−")


def format_interval(bounds: tuple[float, float]) -> str:
    return " to ".join(map(format_number, bounds))


def render_table(titles: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    separator = "|---" * text_columns + "|--:" * (len(titles) - text_columns) + "|\n"
    header, *body = (f"| {' | '.join(cells)} |\n" for cells in [titles, *rows])
    return header + separator + "".join(body)


def render_dataset_table(title: str, labels: Sequence[str], format_cell: Callable[[str, str], str]) -> str:
    """Return a table with a row for each label and a column for each dataset."""
    rows = [[f"`{label}`", *(format_cell(dataset, label) for dataset in DATASETS)] for label in labels]
    return render_table([title, *DATASETS.values()], rows)


def render_headline(results: Results) -> str:
    selected_labels = ["mlm", "sigil_plus", "hdp_tuned", "schutze", "AI-KU r5-a1000", "sigil", "Unimelb 50k", "aiku"]
    rows = []
    for row in results.boards["semeval2013"].ranked:
        if row.label in [*selected_labels, "random_graded"]:
            adjusted, *others = results.format_scores("semeval2013", row.label, ["", "fuzzy_avg", "fuzzy_avg_chance"])
            rows.append([row.label, row.resources, adjusted, format_interval(row.interval), *others])
    return render_table(["system", "resources", "adjusted", "95% interval", "official", "chance"], rows, text_columns=2)


def render_chance(results: Results) -> str:
    submissions = [row.label for row in results.boards["semeval2013"].rows if row.plan.is_submission]
    submissions.sort(key=lambda label: -results.get_value("semeval2013", label, "fuzzy_avg"))
    score_names = ["fuzzy_avg", "fuzzy_avg_chance", "fuzzy_avg_adjusted"]
    rows = [
        [label, *results.format_scores("semeval2013", label, score_names)]
        for label in ["random_graded", *submissions, "random"]
    ]
    return render_table(["system", "official", "chance", "adjusted"], rows)


def render_overall(results: Results) -> str:
    rows = []
    for supervision in ["pretrained", "corpus"]:
        overall = results.build_overall(supervision)
        for label, value in overall.values.items():
            if not overall.is_baseline(label):
                p = overall.p_values.get(label)
                cells = format_number(value), format_interval(overall.get_interval(label))
                rows.append([supervision, f"`{label}`", *cells, format_p_number(p).replace("0.", ".") if p else ""])
    return render_table(["supervision", "system", "overall", "95% interval", "p"], rows, text_columns=2)


def render_scores(results: Results) -> str:
    def format_cell(dataset: str, label: str) -> str:
        has_row = any(row.label == label for row in results.boards[dataset].ranked)
        return format_number(results.get_value(dataset, label)) if has_row else ""

    labels = ["mlm", "mlm_fast", "embedding", "sigil_plus", "schutze", "hdp", "graph", "aiku", "sigil"]
    return render_dataset_table("system", labels, format_cell)


def render_differences(results: Results) -> str:
    def format_cell(dataset: str, label: str) -> str:
        return results.format_difference(dataset, "sigil", label)

    return render_dataset_table(
        "`sigil` minus", ["random", "aiku", "graph", "hdp", "schutze", "sigil_plus", "mlm"], format_cell
    )


def render_gains_from_tuning(results: Results) -> str:
    def format_cell(dataset: str, label: str) -> str:
        return results.format_difference(dataset, f"{label}_tuned", label)

    return render_dataset_table("tuned minus default", TUNED_SYSTEMS, format_cell)


def render_tuned_differences(results: Results) -> str:
    def format_cell(dataset: str, label: str) -> str:
        return results.format_difference(dataset, "sigil_tuned", label)

    return render_dataset_table(
        "`sigil_tuned` minus", [f"{name}_tuned" for name in TUNED_SYSTEMS if name != "sigil"], format_cell
    )


def render_parts_of_speech(results: Results) -> str:
    breakdown = {row.label: values for row, values in results.boards["semeval2013"].compute_breakdown("pos").items()}
    rows = [
        [f"`{label}`", *map(format_number, breakdown[label].values())]
        for label in ["mlm", "sigil_plus", *TUNED_SYSTEMS]
    ]
    return render_table(["SemEval-2013", *breakdown["sigil"]], rows)


def render_entropy_by_k(results: Results) -> str:
    def format_score_at_k(name: str, score: str, k: int) -> str:
        same_k = [row for row in results.boards["coarsewsd20"].rows if row.plan.inducer.options.get("k") == k]
        (label,) = (row.label for row in same_k if row.label in (name, f"{name} k={k}"))
        return format_number(results.get_value("coarsewsd20", label, score))

    k_values = [2, 3, 5, 10]
    system_score_pairs = [(name, "entropy_reduction") for name in ["sigil", "sigil_plus", "schutze"]] + [
        ("schutze", "accuracy")
    ]
    rows = [
        [f"`{name}`", f"`{score}`", *(format_score_at_k(name, score, k) for k in k_values)]
        for name, score in system_score_pairs
    ]
    return render_table(["CoarseWSD-20", "score", *(f"k = {k}" for k in k_values)], rows, text_columns=2)


def render_beside_entrants(results: Results) -> str:
    titles = {"jaccard": "Jaccard", "weighted_tau": "τ", "wndcg": "WNDCG", "fuzzy_nmi": "fuzzy NMI"}
    titles |= {"fuzzy_bcubed": "fuzzy B-cubed", "fuzzy_avg_adjusted": "adjusted"}
    labels = ["AI-KU base", "aiku", "AI-KU r5-a1000", "aiku convert=r5-a1000", "Unimelb 50k", "hdp", "hdp_tuned"]
    rows = []
    for label in labels:
        sense_count = results.get_value("semeval2013", label, "clusters")
        rows.append([label, *results.format_scores("semeval2013", label, titles), f"{sense_count:.1f}"])
    return render_table(["SemEval-2013", *titles.values(), "senses per word"], rows)


def render_official_scores(results: Results) -> str:
    rows = []
    for dataset, title in DATASETS.items():
        board = results.build_official_board(dataset)
        by_label = {row.label: row for row in board.rows}
        mlm, sigil_plus, one_cluster = (by_label[label] for label in ["mlm", "sigil_plus", "one_cluster"])
        values = [format_number(row.get_value(board.score)) for row in (mlm, sigil_plus, one_cluster)]
        rows.append([title, f"`{board.score.name}`", values[0], format_interval(mlm.interval), *values[1:]])
    return render_table(
        ["dataset", "score", "`mlm`", "95% interval", "`sigil_plus`", "`one_cluster`"], rows, text_columns=2
    )


def render_quoted_scores(results: Results) -> str:
    rows = []
    for dataset, title in DATASETS.items():
        board = results.boards[dataset]
        for quoted in select_quoted_results(board):
            value = format_number(quoted.scores[board.official_score.name])
            rows.append([title, quoted.system, quoted.supervision, quoted.source, quoted.caveat, value])
    return render_table(["dataset", "published system", "supervision", "source", "caveat", "score"], rows, 5)


# The marker NAME in the docs selects the function `render_NAME`.
_TABLES = {
    render.__name__.removeprefix("render_"): render
    for render in [
        render_headline,
        render_chance,
        render_overall,
        render_scores,
        render_differences,
        render_gains_from_tuning,
        render_tuned_differences,
        render_parts_of_speech,
        render_entropy_by_k,
        render_beside_entrants,
        render_official_scores,
        render_quoted_scores,
    ]
}


def update_tables(page: str, results: Results) -> str:
    """Return the text `page` with each marked table regenerated from `results`."""
    return _MARKED_TABLE.sub(lambda match: match[1] + _TABLES[match[2]](results), page)
