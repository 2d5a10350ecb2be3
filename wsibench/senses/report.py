"""The results of sense induction: the senses' relative frequencies, change between groups, and stability."""

from dataclasses import dataclass, field

from wsibench.stats.group_comparison import PeriodChange, SenseChange
from wsibench.stats.sense_summary import SenseSummary
from wsibench.text.excerpts import Excerpt, split_at_span, truncate_excerpt


@dataclass(frozen=True)
class Occurrence:
    """One occurrence of a word, as in a row of an export. `context[start:end]` is the target."""

    id: str
    sense: str
    weight: float
    context: str
    start: int
    end: int
    file: str
    line: int | None
    group: str
    date: str | None = None
    """The cell of a dataset's column `date` or `year`."""

    def to_excerpt(self, width: int = 160) -> Excerpt:
        """Return the text around the target, with each side truncated to `width` characters."""
        return truncate_excerpt(split_at_span(self.context, (self.start, self.end)), width)


@dataclass
class WordReport:
    """The senses of one word."""

    word: str
    uses: int
    """The number of occurrences of the word."""
    learnt_from: int | None
    """The number of occurrences that the inducer received. None if saved senses were applied."""
    labelled: int
    """The number of labelled occurrences: all of them, or those that the inducer received."""
    senses: list[SenseSummary[Occurrence]]
    """Sorted by descending size."""
    groups: dict[str, int]
    """The number of occurrences in each group that were assigned a sense."""
    change: SenseChange | None
    concordance: list[Occurrence] = field(repr=False)
    """A random sample of the labelled occurrences, plus the examples of each sense."""
    seed_agreement: float | None = None
    """The mean adjusted Rand index between seeds. It is NaN if every seed found one sense."""
    inducer_agreement: dict[str, float] = field(default_factory=dict)
    """The adjusted Rand index with each other inducer."""
    period_changes: list[PeriodChange] = field(default_factory=list)
    """The change between each two consecutive periods, if the groups are three or more periods."""


@dataclass
class Report:
    """What `wsibench.learn_words` and `SavedSenses.tag` return."""

    inducer: str
    source: str
    """The name of the corpus or the dataset."""
    words: dict[str, WordReport] = field(default_factory=dict, repr=False)
    missing: dict[str, str] = field(default_factory=dict)
    """The words that were skipped, each with the reason."""
    notes: list[str] = field(default_factory=list)
    caveat: str = ""
    group_years: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def ranking(self) -> list[WordReport]:
        """The words that occur in several groups. Significant changes are first and untested ones last, by `excess`."""
        changes = [(word, word.change) for word in self.words.values() if word.change]
        changes.sort(key=lambda pair: (not pair[1].is_clear, pair[1].p is None, -pair[1].excess_distance))
        return [word for word, _ in changes]
