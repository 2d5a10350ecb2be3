"""The notes below a board's tables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from wsibench.errors import format_truncated_list
from wsibench.io.diagnostics import group_notes, group_notes_by_kind
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.rows import Row
from wsibench.metrics.change_score import CHANGE_SPEARMAN
from wsibench.metrics.score import Score
from wsibench.stats import resampling
from wsibench.store.records import MIN_COVERAGE

CHANCE_MARKER = "†"
CHANCE_MARKER_NOTE = f"{CHANCE_MARKER} The score is no better than its own row's chance level"
TIE_MARKER = "≈"
TIE_MARKER_NOTE = (
    f"{TIE_MARKER} A paired test cannot distinguish the score from the best in its column (p ≥ {resampling.ALPHA} "
    "after Holm's correction)"
)
INSTANCE_ID_NOTE = "A row that uses instance IDs received the dataset's IDs, which can correlate with the gold labels"
_MAX_NAMES = 8
_MAX_BRIEF_NOTES = 3

AGREEMENT_NOTES = (
    "Agreement is the adjusted Rand index of two runs' top senses, as a mean over words: 1 for the same "
    "clusters, and 0 for unrelated ones. A word is skipped if both runs have one cluster for it.",
    "Runs may agree and still be wrong. To choose an inducer without labels, score it on pseudo-words from your own "
    "corpus: dataset=pseudowords corpus=file corpus.path=PATH",
)


def _format_labels(rows: Sequence[Row]) -> str:
    return format_truncated_list([row.label for row in rows], _MAX_NAMES)


def get_chance_marker(board: Board, row: Row, score: Score) -> str:
    """Return `CHANCE_MARKER` if the row's `score` is no better than chance, or else an empty string."""
    return CHANCE_MARKER if board.is_at_chance(row, score) else ""


def get_tie_marker(p: float | None) -> str:
    """Return `TIE_MARKER` if the test against the best score, whose result is `p`, is not significant."""
    return "" if p is None or resampling.is_significant(p) else TIE_MARKER


def format_chance_notes(board: Board) -> list[str]:
    """Return the definition of the chance level and the adjusted score, if the board has them."""
    official = board.official_score
    if official.descriptive or not board.has_score(f"{official.name}_chance"):
        return []
    note = "Chance is the score of a row's own predictions when they are shuffled among each word's instances"
    if official.adjusted_name != official.name:
        adjusted = board.catalog[official.adjusted_name].column
        note += f"; {adjusted} rescales the score so that chance is 0 and the best value is 1"
    return [note + "."]


def _format_missing_chance_notes(board: Board) -> list[str]:
    if board.official_score.descriptive or board.benchmark.headline not in board.catalog:
        return []
    notes = []
    primary_score = board.catalog[board.catalog.get_base_name(board.benchmark.headline)]
    chance = board.catalog[f"{primary_score.name}_chance"]
    rows_without_chance = [
        row for row in board.rows if row.get_value(primary_score) is not None and row.get_value(chance) is None
    ]
    if rows_without_chance:
        subject = (
            "These results have"
            if len(rows_without_chance) == len(board.rows)
            else f"The results of {_format_labels(rows_without_chance)} have"
        )
        notes.append(f"{subject} no chance level yet. `wsibench rescore` adds it from the stored predictions.")
    return notes


def format_marker_note(board: Board, scores: Sequence[Score]) -> str:
    """Return the note that explains `CHANCE_MARKER` and names the columns that have no chance level."""
    unadjusted_scores = [
        score for score in scores if not score.descriptive and board.catalog.get_base_name(score.name) == score.name
    ]
    columns_without_chance = [
        score.column for score in unadjusted_scores if not board.has_score(f"{score.name}_chance")
    ]
    note = CHANCE_MARKER_NOTE + (
        f" (not computed for {', '.join(columns_without_chance)})." if columns_without_chance else "."
    )
    return note + "".join(f" Lower {score.column} is better." for score in scores if score.lower_is_better)


def format_change_note(board: Board) -> str:
    """Return the definition of the board's score of change."""
    note = (
        f"{CHANGE_SPEARMAN.column} is {CHANGE_SPEARMAN.name}: Spearman's correlation, over words, of a row's change "
        "between the two groups with the gold's. It is undefined if all words change equally, as with one cluster."
    )
    if (score := board.change_score) is not CHANGE_SPEARMAN:
        note = f"{score.column} is {score.name}: {score.meaning} It is 0 if undefined, as with one cluster."
    return note


def format_supervision_notes(boards: Sequence[Board], labels: Sequence[str], max_names: int = _MAX_NAMES) -> list[str]:
    """Return a note that names the supervision of each system, if the table compares different kinds."""
    systems = {row.label: row for board in boards for row in board.scored if not row.plan.baseline}
    labels_by_supervision = group_notes((label, systems[label].supervision) for label in labels if label in systems)
    if len(labels_by_supervision) < 2:
        return []
    groups = (
        f"{name} ({format_truncated_list(members, max_names)})" for name, members in labels_by_supervision.items()
    )
    return [f"The systems differ in supervision: {'; '.join(groups)}."]


def format_provenance_notes(rows: Sequence[Row]) -> list[str]:
    """Return notes on where the rows come from, and how they were tuned. Rows that were tuned alike share one note."""
    labels_by_method = defaultdict(list)
    for row in rows:
        if tuning := row.plan.tuning:
            held_out = f", held out {tuning.held_out.after:z.3f}" if tuning.held_out else ""
            method = f"Tuned in {tuning.trials} trials on {tuning.words} words of {', '.join(tuning.dev)}"
            labels_by_method[method].append(f"{row.label} (dev score {tuning.score:z.3f}{held_out})")
    return [
        *dict.fromkeys(f"{row.label}: {row.provenance}." for row in rows if row.provenance),
        *(f"{method}: {', '.join(dict.fromkeys(labels))}." for method, labels in labels_by_method.items()),
    ]


def format_row_notes(board: Board) -> list[str]:
    """Return notes on the rows that are tuned, unranked or outdated, and on failed runs."""
    return [*format_provenance_notes(board.rows), *format_row_warnings(board)]


def format_row_warnings(board: Board) -> list[str]:
    """Return notes on the rows that are hidden, unranked, outdated or in need of rescoring, and on failed runs."""
    notes = _format_missing_chance_notes(board)
    if stale := [row for row in board.rows if row.has_stale_groups]:
        notes.append(
            f"The groups have changed, so `wsibench rescore` must score these rows again: {_format_labels(stale)}."
        )
    if board.supervision:
        notes.append(
            f"Only the baselines and the rows whose supervision is {' or '.join(board.supervision)} are shown."
        )
    if partial := [row for row in board.rows if not row.has_enough_coverage]:
        notes.append(
            f"Rows that cover under {MIN_COVERAGE:.0%} of the instances are not ranked: {_format_labels(partial)}."
        )
    if rows_using_ids := [row for row in board.rows if row.plan.uses_instance_ids]:
        notes.append(f"{INSTANCE_ID_NOTE}: {_format_labels(rows_using_ids)}.")
    if superseded := [row for row in board.rows if row.is_superseded]:
        notes.append(f"These earlier versions are shown because they have more seeds: {_format_labels(superseded)}.")
    if outdated := [row for row in board.rows if row.outdated and not row.is_superseded]:
        notes.append(
            f"The code or the input of these rows has changed since they last finished: {_format_labels(outdated)}."
        )
    if stale_rows := [row for row in board.rows if row.stale_scores]:
        notes.append(
            f"A plugin's score has changed since it scored {_format_labels(stale_rows)}. `wsibench "
            "rescore` recomputes it."
        )
    return [*notes, *format_failures(board)]


def format_failures(board: Board) -> list[str]:
    return [f"{row.label} failed (seed {', '.join(map(str, row.seeds))}): {row.error}" for row in board.failed]


def format_run_notes(rows: Sequence[Row]) -> list[str]:
    """Return each distinct run note of `rows`, prefixed with the affected rows unless it applies to all of them."""
    # Submissions were not run by wsibench, so they count only if there is no other row.
    runs = {row for row in rows if row.has_predictions} or set(rows)
    row_notes = ((row, note) for row in rows for note in row.notes)
    notes = []
    for note, affected_rows in group_notes(row_notes, ignore_location=True).items():
        affects_all = len(affected_rows) > 1 and runs <= set(affected_rows)
        notes.append(f"Note: {note}" if affects_all else f"Note on {_format_labels(affected_rows)}: {note}")
    return notes


def summarize_run_notes(row_notes: Iterable[tuple[str, str]]) -> list[str]:
    """Return a line for each kind of note. An item of `row_notes` is a row's label, or "" for a dataset, and a note."""
    return [
        f"{format_truncated_list(labels)}: {note}" if (labels := list(filter(None, owners))) else note
        for note, owners in group_notes_by_kind(row_notes).items()
    ]


def truncate_notes(notes: Sequence[str]) -> list[str]:
    """Return the first few of `notes`, and the count of the others."""
    if len(notes) <= _MAX_BRIEF_NOTES + 1:
        return list(notes)
    return [*notes[:_MAX_BRIEF_NOTES], f"--verbose shows {len(notes) - _MAX_BRIEF_NOTES} more notes."]


def list_caveats(boards: Iterable[Board]) -> list[str]:
    """Return the distinct caveats of the boards' datasets."""
    return list(dict.fromkeys(board.benchmark.caveat for board in boards if board.benchmark.caveat))


def format_signature_notes(board: Board) -> list[str]:
    return [*list_caveats([board]), f"Signature: {board.benchmark.signature}"]


def format_footer(board: Board, run_notes: bool = True) -> list[str]:
    """Return the notes that end every table of a board."""
    return [
        *format_row_notes(board),
        *(format_run_notes(board.rows) if run_notes else []),
        *format_signature_notes(board),
    ]


def format_cross_board_notes(boards: Mapping[str, Board], labels: Collection[str]) -> list[str]:
    """Return each kind of note of the rows in `labels`, prefixed with the affected rows and boards."""
    selected_rows = [(name, row) for name, board in boards.items() for row in board.rows if row.label in labels]
    notes = []
    for note, locations in group_notes_by_kind(
        ((name, row.label), note) for name, row in selected_rows for note in row.notes
    ).items():
        names, rows = (
            format_truncated_list(dict.fromkeys(values), _MAX_NAMES) for values in zip(*locations, strict=True)
        )
        notes.append(f"Note on {rows} ({names}): {note}")
    return notes


def format_annotation_notes(title: str, rows: Iterable[Row]) -> list[str]:
    """Return a note for each of `rows` whose label has an annotation on the board `title`."""
    return [f"On {title}: {row.annotated_label}." for row in dict.fromkeys(rows) if row.annotated_label != row.label]
