"""Induced senses as frames, and as tables in a notebook."""

from collections.abc import Iterable
from typing import Any

from wsibench.io.diagnostics import pluralize
from wsibench.io.frames import FrameLibrary, build_frame_from_rows
from wsibench.reporting.notebook import render_notebook_html
from wsibench.reporting.table import Table, format_percentage
from wsibench.senses import views
from wsibench.senses.report import Report, WordReport
from wsibench.stats.sense_summary import SenseSummary
from wsibench.text.excerpts import Excerpt

EXCERPT_WIDTH = 60
_SENSE_COLUMN_TYPES = {"word": str, "sense": str, "uses": int, "share": float, "keywords": str, "stability": float}
_WORD_COLUMN_TYPES = {"seed_agreement": float, "change": float, "change_p": float, "is_clear": bool}
_GROUP_COLUMN_TYPES = {
    "word": str,
    "sense": str,
    "group": str,
    "uses": int,
    "share": float,
    "low": float,
    "high": float,
}


class SenseReport(Report):
    """A `Report` that can be converted to a frame, and displayed in a notebook."""

    def to_frame(self, *, library: FrameLibrary = "pandas", by_group: bool = False) -> Any:
        """Return a `pandas` or `polars` frame with a row for each sense, or if `by_group`, for each of its groups."""
        senses = [(word, sense) for word in self.words.values() for sense in word.senses]
        if by_group:
            group_rows = [
                (word.word, sense.label, group, share.uses, share.share, share.low, share.high)
                for word, sense in senses
                for group, share in sense.by_group.items()
            ]
            return build_frame_from_rows(group_rows, _GROUP_COLUMN_TYPES, library)
        rows = [
            (word.word, s.label, s.uses, s.share, ", ".join(s.words), s.stability, *_get_word_values(word))
            for word, s in senses
        ]
        return build_frame_from_rows(rows, _SENSE_COLUMN_TYPES | _WORD_COLUMN_TYPES, library)

    def __repr__(self) -> str:
        counts = f"{pluralize(len(self.words), 'word')}, {len(self.missing):,} missing"
        return f"<Report of {self.inducer} on {self.source}: {counts}>"

    def _repr_html_(self) -> str:
        senses = [
            (word.word, sense, sense.examples[0].to_excerpt(EXCERPT_WIDTH) if sense.examples else None)
            for word in views.get_ordered_words(self)
            for sense in word.senses
        ]
        notes = [*views.format_missing_word_notes(self), *self.notes, self.caveat]
        table = build_sense_table(f"Senses in {self.source}, by {self.inducer}", senses, notes)
        return render_notebook_html(*([views.build_overview_table(self)] if self.words else []), table)


def _get_word_values(word: WordReport) -> tuple[float | None, ...]:
    """Return the values of `_WORD_COLUMN_TYPES`."""
    change = word.change
    return word.seed_agreement, *((change.distance, change.p, change.is_clear) if change else (None, None, None))


def build_sense_table(
    title: str, senses: Iterable[tuple[str, SenseSummary[Any], Excerpt | None]], notes: Iterable[str] = ()
) -> Table:
    """Return a row for each item of `senses`, which is a word, one of its senses, and an example if there is one."""
    rows = [
        [
            word,
            sense.label,
            format_percentage(sense.share),
            ", ".join(sense.words),
            "{}[{}]{}".format(*example) if example else "",
        ]
        for word, sense, example in senses
    ]
    table = Table.from_rows(title, ["Word", "Sense", "Share", "Keywords", "Example"], rows, "llrll", notes)
    return table.drop_columns([column.title for column in table.columns if not any(column.cells)])
