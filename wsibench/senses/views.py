"""The text and tables of a report, for both terminal and HTML output."""

import math
from collections.abc import Iterable

from wsibench.errors import format_truncated_list
from wsibench.io.diagnostics import pluralize
from wsibench.leaderboards.verdict import format_p_number, format_p_value
from wsibench.reporting.table import Column, Table, format_percentage
from wsibench.senses.report import Occurrence, Report, WordReport
from wsibench.stats.agreement import STABILITY_THRESHOLD, nanmean
from wsibench.stats.group_comparison import MIN_DOCUMENTS, SenseChange
from wsibench.stats.sense_summary import MAX_SENSES, SenseProportion, SenseSummary

MAX_GROUPS = 40
CHANGE_COLUMNS = ("Change", "By chance", "p")
_MAX_LABEL_KEYWORDS = 3


def format_occurrence_counts(word: WordReport, source: str) -> str:
    """Describe how many of the word's occurrences were used for training and how many were labelled."""
    if word.learnt_from is None:
        return f"{pluralize(word.uses, 'use')} in {source}"
    if word.learnt_from == word.uses:
        return f"{pluralize(word.uses, 'context')} from {source}"
    sample = f"{word.learnt_from:,} of {word.uses:,} contexts from {source}"
    return f"learnt from {sample}, and all labelled" if word.labelled == word.uses else sample


def format_sense_heading(sense: SenseSummary[Occurrence]) -> str:
    return f"Sense {sense.label} ({format_percentage(sense.share)}{', unstable' if sense.is_unstable else ''})"


def _format_label_keywords(sense: SenseSummary[Occurrence]) -> str:
    """Return the first keywords of `sense`, or an empty string if its label has no digit and is therefore a name."""
    return ", ".join(sense.words[:_MAX_LABEL_KEYWORDS]) if any(map(str.isdecimal, sense.label)) else ""


def format_sense_labels(word: WordReport) -> dict[str, str]:
    """Map the label of each sense to the text that identifies it in a filter or a legend."""
    return {sense.label: ": ".join(filter(None, [sense.label, _format_label_keywords(sense)])) for sense in word.senses}


def _make_sense_column(sense: SenseSummary[Occurrence], cells: Iterable[str]) -> Column:
    return Column(sense.label, list(cells), _format_label_keywords(sense))


def _format_agreement_value(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:z.2f}"


def format_agreement(word: WordReport) -> str:
    """Describe the agreement between seeds and between inducers on `word`, if it was measured."""
    parts = []
    if word.seed_agreement is not None:
        stabilities = [
            (sense.label, sense.stability) for sense in word.senses[:MAX_SENSES] if sense.stability is not None
        ]
        overlaps = ", ".join(f"{label}: {value:.2f}" for label, value in stabilities)
        parts.append(
            f"Agreement between seeds: {_format_agreement_value(word.seed_agreement)}. Stability by sense: {overlaps}."
        )
    parts += [
        f"Agreement with {name}: {_format_agreement_value(value)}." for name, value in word.inducer_agreement.items()
    ]
    return " ".join(parts)


def format_group(report: Report, group: str) -> str:
    """Return the name of `group`, with its years if they are known."""
    return f"{group} ({years})" if (years := report.group_years.get(group)) else group


def get_largest_groups(word: WordReport) -> list[str]:
    """Return the word's largest groups, sorted by name."""
    largest_groups = sorted(word.groups, key=lambda group: -word.groups[group])[:MAX_GROUPS]
    return [group for group in word.groups if group in largest_groups]


def format_share(share: SenseProportion | None) -> str:
    """Return the percentage with its interval, which is never rounded to 0–0 or to 100–100."""
    if not share:
        return "0%"
    return f"{format_percentage(share.share)} ({min(100 * share.low, 99):.0f}–{max(100 * share.high, 1):.0f})"


def build_group_table(report: Report, word: WordReport, max_senses: int) -> Table:
    """Return the share of each sense in each group."""
    senses, groups = word.senses[:max_senses], get_largest_groups(word)
    columns = [
        Column.from_text("Group", (format_group(report, group) for group in groups)),
        Column("Uses", [f"{word.groups[group]:,}" for group in groups]),
        *(_make_sense_column(sense, (format_share(sense.by_group.get(group)) for group in groups)) for sense in senses),
    ]
    notes = ["Each cell is a sense's share of the group, with its 95% interval."]
    if len(groups) < len(word.groups):
        notes.append(f"These are the {len(groups)} largest of {len(word.groups):,} groups.")
    if len(senses) < len(word.senses):
        notes.append(f"These are the {len(senses)} largest of {len(word.senses):,} senses.")
    if change := word.change:
        notes.append(_describe_change(change))
    return Table("", columns, notes)


def build_period_table(report: Report, word: WordReport) -> Table:
    """Return the change between each two consecutive periods. Of many, the most significant are kept."""
    steps = word.period_changes
    ranked_indices = sorted(range(len(steps)), key=lambda index: steps[index].change.p or 2)
    rows = [
        [
            format_group(report, steps[i].from_period),
            format_group(report, steps[i].to_period),
            *_format_change_cells(steps[i].change),
        ]
        for i in sorted(ranked_indices[:MAX_GROUPS])
    ]
    notes = ["† Chance could explain this change, at a false discovery rate of 5% over all words' pairs of periods."]
    if len(rows) < len(steps):
        notes.append(f"These are the {len(rows)} of {len(steps):,} pairs with the lowest p.")
    return Table.from_rows("", ["From", "To", *CHANGE_COLUMNS], rows, "llrrr", notes)


def _format_change_cells(change: SenseChange) -> list[str]:
    distance = f"{change.distance:.2f}{'' if change.is_clear else '†'}"
    if change.p is None:
        return [distance, "", "too few documents"]
    return [distance, f"{change.chance:.2f}", format_p_number(change.p)]


def _describe_change(change: SenseChange) -> str:
    untested_reason = (
        f"the word occurs in fewer than {MIN_DOCUMENTS} documents of {format_truncated_list(change.untested_groups)}"
    )
    if change.p is None:
        return f"Change: {change.distance:.2f}. There are too few documents to test it: {untested_reason}."
    text = f"Change: {change.distance:.2f}, where chance gives {change.chance:.2f} ({format_p_value(change.p)})."
    if not change.is_clear:
        text += " Chance could explain this change."
    return f"{text} Groups with too few documents are excluded: {untested_reason}." if change.untested_groups else text


def build_gold_table(word: WordReport) -> Table:
    """Return the contingency table of gold senses and induced senses."""
    senses = word.senses[:MAX_SENSES]
    gold = sorted({name for sense in senses for name in sense.gold})
    columns = [_make_sense_column(sense, (str(sense.gold.get(name, "·")) for name in gold)) for sense in senses]
    return Table("", [Column.from_text("Gold \\ induced", gold), *columns])


def get_ordered_words(report: Report) -> list[WordReport]:
    """Return all words: those that are ranked by change, and then the others in input order."""
    return [*report.ranking, *(word for word in report.words.values() if not word.change)]


def build_overview_table(report: Report, max_rows: int | None = None) -> Table:
    """Return a row for each word, up to `max_rows`. If there are groups, the words are ranked by change."""
    words, is_ranked = get_ordered_words(report), bool(report.ranking)
    header, notes = ["Word", "Uses", "Senses", "Largest"], []
    rows = [
        [w.word, f"{w.uses:,}", str(len(w.senses)), format_percentage(w.senses[0].share) if w.senses else ""]
        for w in words
    ]
    if is_ranked:
        header += CHANGE_COLUMNS
        for row, change in zip(rows, (word.change for word in words), strict=True):
            row += _format_change_cells(change) if change else ["", "", ""]
        notes = [
            "Change is the Jensen-Shannon distance between the groups' shares of senses, from 0 to 1. Words are ranked"
            " by how far it exceeds chance. A word that occurs in only one group has none.",
            "† Chance could explain this change, at a false discovery rate of 5%. These words are ranked last.",
        ]
        if any(word.change and word.change.untested_groups for word in words):
            notes.append(f"A group is tested only if the word occurs in at least {MIN_DOCUMENTS} of its documents.")
    if words[0].seed_agreement is not None:
        header += ["Seeds agree", "Unstable"]
        for row, word in zip(rows, words, strict=True):
            row += [
                _format_agreement_value(word.seed_agreement or 0),
                str(sum(sense.is_unstable for sense in word.senses)),
            ]
    for name in words[0].inducer_agreement:
        header.append(f"With {name}")
        for row, word in zip(rows, words, strict=True):
            row.append(_format_agreement_value(word.inducer_agreement[name]))
    return Table.from_rows(
        "Words, ranked by change" if is_ranked else "Words", header, rows[:max_rows], "l".ljust(len(header), "r"), notes
    )


def format_missing_word_notes(report: Report) -> list[str]:
    """Return notes about the words that were not found."""
    if len(report.missing) > 5:
        return [
            f"{len(report.missing):,} words were not found, and are skipped: "
            f"{format_truncated_list(report.missing, 200)}"
        ]
    return [f"{word} is skipped: {reason}" for word, reason in report.missing.items()]


def format_reliability_notes(report: Report) -> list[str]:
    """Return notes on the reliability of senses that have no gold labels."""
    words = list(report.words.values())
    if words[0].learnt_from is None:
        return []
    lines = []
    seed_agreements = [word.seed_agreement for word in words if word.seed_agreement is not None]
    if seed_agreements or words[0].inducer_agreement:
        lines.append(
            "Agreement is the adjusted Rand index: 1 for the same senses, 0 for chance, and undefined if all runs find"
            " one sense. Runs that agree can still be wrong."
        )
    if seed_agreements:
        lines.append(
            "A sense is unstable if its overlap with the most similar sense of other seeds is below "
            f"{STABILITY_THRESHOLD}."
        )
    if nanmean(seed_agreements) == 1:
        lines.append("Every seed gave the same senses. If the inducer is deterministic, that is no evidence.")
    if not any(sense.gold for word in words for sense in word.senses):
        if not seed_agreements:
            lines.append("Stability was not measured: --seeds 3 does that.")
        if not words[0].inducer_agreement:
            lines.append("To compare with other inducers, add --against NAME,NAME.")
        lines.append(
            "To choose an inducer without labels, rank some on pseudo-words from the same corpus:"
            " wsibench -m inducer=sigil_plus,schutze dataset=pseudowords corpus=..."
        )
    return lines
