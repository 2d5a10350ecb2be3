"""Datasets, which store the instances of each word separately from their gold labels."""

import annotationlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from wsibench.cache.hashing import hash_values
from wsibench.corpus.corpus import Corpus
from wsibench.datasets.tables.cells import format_cell_value
from wsibench.datasets.values import coerce_labels, coerce_span, coerce_text, is_valid_span, normalize_nfc
from wsibench.errors import InputError, require
from wsibench.io import limits
from wsibench.io.diagnostics import LimitExceededError, pluralize
from wsibench.io.html_fragment import render_html_fragment
from wsibench.metrics.keys import Key
from wsibench.metrics.supervised import Folds
from wsibench.text.names import split_name
from wsibench.text.target import Span

DEFAULT_CORPUS = "enwiki40m"


@dataclass(frozen=True)
class Instance:
    """One occurrence of a word in a dataset."""

    id: str
    text: str
    span: Span | None = None
    """The target's character offsets. If None, the `within` range of `text` is searched for the word's forms."""
    within: Span | None = None
    where: str = field(default="", compare=False, repr=False)
    """The file and line that it was read from. It is empty if the instance was created in code."""
    group: str = ""
    """Its period or sub-corpus, or empty if it has none. Inducers never see it."""
    extra: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The other cells of its row, by column. They appear in exports, and inducers never see them."""

    @property
    def location(self) -> tuple[str, int | None]:
        """The file name and line number, parsed from `where`."""
        file, _, line = self.where.rpartition(", line ")
        return (file, int(line)) if file and line.isdecimal() else (self.where, None)


@dataclass
class Dataset:
    """The instances of some words, with their gold labels. Start with an empty dataset, and `add` each instance."""

    name: str = "custom"
    words: dict[str, dict[str, Instance]] = field(default_factory=dict, repr=False)
    """The instances, by word and then by id."""
    gold: Key = field(default_factory=dict, repr=False)
    """The weight of each gold sense, by word and then by id. An instance that is absent here is not scored."""
    language: str | None = None
    """The ISO 639 code of its language. None leaves the choice to the user."""
    headline: str = "entropy_reduction_adjusted"
    """The primary metric, by which the leaderboard is ranked."""
    corpus: str | Corpus = DEFAULT_CORPUS
    """The default corpus, or its name."""
    variant: str = ""
    """The suffix of `name` in the leaderboard title, such as a split, a subset or a file name."""
    subset: str = "all"
    pos: str = ""
    """The part of speech of words whose names have no POS suffix."""
    caveat: str = ""
    """A warning that is printed with every table of its results."""
    replacements: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Words that must be replaced in any corpus, since they would leak the labels."""
    notes: list[str] = field(default_factory=list)
    """Warnings about how the data was read. Notes are stored, so they must not contain absolute paths."""
    scores: tuple[str, ...] = ()
    """The metrics that the leaderboard shows beside `headline`; by default, the companions of `headline`."""
    public: bool = False
    """Whether the gold labels are public. If False, they are excluded from the store and from published pages."""
    source: DatasetSource | None = field(default=None, repr=False, compare=False)
    """The source that loaded the dataset. wsibench sets this field, and calls `source.entrants()`."""
    split: str = ""
    """The name of the split, such as `test` or `dev`, if known. Tuning rejects a `test` split."""
    folds: Folds = field(default=(), repr=False)
    """Five test folds, each with a set of ids for each word. If there are any, runs get `supervised_recall`."""
    without_semeval_lemmas: bool = field(default=False, repr=False)
    """Whether the target lemmas of the two SemEval test sets have been excluded."""

    def __post_init__(self) -> None:
        require(
            isinstance(self.name, str) and isinstance(self.words, Mapping),
            "Dataset(name) creates an empty dataset. To read a frame, call wsibench.load_dataset(frame)",
        )

    def add(
        self,
        word: str,
        text: str,
        labels: Any = None,
        *,
        id: str | int | None = None,
        span: Span | None = None,
        within: Span | None = None,
        where: str = "",
        group: str | int | None = None,
        extra: Mapping[str, object] | None = None,
    ) -> None:
        """Add one instance of a word.

        Parameters
        ----------
        word : str
            The lemma, optionally with a part of speech, as in `bank.n`.
        text : str
            The context.
        labels : str, int, list or dict, optional
            The gold sense, a list of senses that apply equally, or a weight for each sense. A number is converted
            to a string. None, NaN, −1 and the empty string leave the instance unlabelled.
        id : str or int, optional
            The instance's identifier, unique within its word. By default instances are numbered from 1.
        span : tuple of int, optional
            The target's offsets, so that `text[start:end]` is the target. By default its forms are searched for.
        within : tuple of int, optional
            The part of the text in which to search for the target, if there is no `span`.
        where : str, optional
            The file and line of the instance, for notes and error messages.
        group : str or int, optional
            The period or sub-corpus of the instance. Inducers never see it.
        extra : dict, optional
            Other values by name, which an export shows as text in columns of their own.

        Raises
        ------
        InputError
            If an argument is invalid, or if the word already has this id. The dataset is then unchanged.
        """
        try:
            word, text, weights = (
                normalize_nfc(coerce_text(word, "word")),
                coerce_text(text, "context"),
                coerce_labels(labels),
            )
            require(word.strip(), "the word is missing")
            id = self._resolve_id(word, id)
            span, within = coerce_span(span), coerce_span(within)
            group = normalize_nfc(coerce_text(group, "group")).strip()
            if span and not is_valid_span(span, text):
                raise InputError(f"the span {span[0]}:{span[1]} marks no word of the {len(text)} characters")
        except InputError as error:
            raise type(error)(f"{where}: {error}" if where else str(error)) from None
        cells = {str(name): format_cell_value(value) for name, value in (extra or {}).items()}
        instance = Instance(
            id, normalize_nfc(text), _normalize_span(span, text), _normalize_span(within, text), where, group, cells
        )
        self.words.setdefault(word, {})[id] = instance
        if weights:
            self.gold.setdefault(word, {})[id] = weights

    def _resolve_id(self, word: str, requested_id: object) -> str:
        instances = self.words.get(word, {})
        if len(instances) >= limits.MAX_INSTANCES_PER_WORD:
            raise LimitExceededError(f"{word!r} has more instances than the limit of {limits.MAX_INSTANCES_PER_WORD:,}")
        id = str(len(instances) + 1) if requested_id is None else normalize_nfc(coerce_text(requested_id, "id"))
        require(id, "the id is missing")
        require(id not in instances, f"the id {id!r} is used twice for {word!r}")
        return id

    def __len__(self) -> int:
        return sum(map(len, self.words.values()))

    def _repr_html_(self) -> str:
        gold = [self.gold.get(word, {}) for word in self.words]
        counts = {
            "Instances": map(len, self.words.values()),
            "Labelled": map(len, gold),
            "Senses": (len({label for weights in labels.values() for label in weights}) for labels in gold),
        }
        columns = [(title, [f"{count:,}" for count in values], False) for title, values in counts.items()]
        name = f"{self.name} {self.variant}".strip()
        title = f"{name}: {pluralize(len(self.words), 'word')}, {pluralize(len(self), 'instance')}"
        return render_html_fragment(title, [("Word", list(self.words), True), *columns], [*self.notes, self.caveat])

    def get_lemma_and_pos(self, word: str) -> tuple[str, str]:
        """Return the lemma and the part of speech of one of its words."""
        lemma, pos = split_name(word)
        return lemma, pos or self.pos

    def select_words(self, word_names: Iterable[str]) -> Dataset:
        """Return a copy that contains only the words in `word_names`, in their original order."""
        selected_words = set(word_names)
        words = {word: instances for word, instances in self.words.items() if word in selected_words}
        gold = {word: labels for word, labels in self.gold.items() if word in selected_words}
        return replace(self, words=words, gold=gold, notes=[f"in the whole dataset, {note}" for note in self.notes])

    def get_groups(self) -> dict[str, dict[str, str]]:
        """Return the group of each instance that has one, by word and then by id."""
        groups = {
            word: {instance.id: instance.group for instance in instances.values() if instance.group}
            for word, instances in self.words.items()
        }
        return {word: by_id for word, by_id in groups.items() if by_id}

    def get_scored_groups(self) -> list[str]:
        """Return the sorted names of the groups that contain an instance with a gold label."""
        groups = self.get_groups()
        return sorted({name for word in groups for id, name in groups[word].items() if id in self.gold.get(word, ())})

    def compute_text_checksum(self) -> str:
        """Return a hash of the inducer's input: the words, ids, texts and spans."""
        rows = [
            [word, [[instance.id, instance.text, instance.span, instance.within] for instance in instances.values()]]
            for word, instances in self.words.items()
        ]
        return hash_values(rows, self.pos)

    def compute_checksum(self) -> str:
        """Return a hash of the texts and labels, independent of the file format but not of the order.

        The order is included because it determines the folds.
        """
        texts = [
            [word, instance.id, " ".join(instance.text.split())]
            for word, instances in self.words.items()
            for instance in instances.values()
        ]
        return hash_values(texts, [[word, list(labels.items())] for word, labels in self.gold.items()])


def list_instances(dataset: Dataset) -> list[Instance]:
    """Return the instances of all words."""
    return [instance for instances in dataset.words.values() for instance in instances.values()]


def replace_instances(dataset: Dataset, convert: Callable[[Instance], Instance]) -> None:
    """Replace each instance of `dataset` by `convert(instance)`."""
    for instances in dataset.words.values():
        instances.update({id: convert(instance) for id, instance in instances.items()})


def list_corpus_texts(dataset: Dataset) -> list[str]:
    """Return the documents of `corpus=self`. They are ordered by hash, since many files are sorted by sense."""
    return sorted({instance.text for instance in list_instances(dataset)}, key=hash_values)


def _normalize_span(span: Span | None, text: str) -> Span | None:
    """Return the offsets of `span` after NFC normalisation of `text`."""
    return span and (len(normalize_nfc(text[: span[0]])), len(normalize_nfc(text[: span[1]])))


@dataclass(frozen=True)
class Entrant:
    """A key that was submitted to a shared task."""

    name: str
    path: Path
    mapping: bool = True
    """Whether its labels must be mapped to the gold senses. It is False if the key already uses them."""


class DatasetSource:
    """The base class of the dataclasses that `dataset=NAME` selects. Their fields are their options.

    A subclass defines `load`. It also gets the option `only`, which wsibench applies to what `load` returns.
    """

    only: list[str] | None = None
    """Keep only these words, as in `dataset.only=[bank.n,add.v]`, for a quick trial."""

    credit: ClassVar[str] = ""
    """The authors of the data."""
    terms: ClassVar[str] = ""
    """The terms of use that the data states."""
    uses_corpus: ClassVar[bool] = False
    """If set, `from_corpus` is called in place of `load`."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # The field is added to each subclass. If this class were a dataclass, no subclass could be a frozen one.
        class_annotations = annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
        if "only" not in {*class_annotations, *vars(cls), *getattr(cls, "__dataclass_fields__", ())}:
            cls.__annotations__ = {**class_annotations, "only": list[str] | None}
            cls.only = field(default=None, kw_only=True, metadata={"wsibench": True})

    def load(self) -> Dataset:
        """Read the data, and return it."""
        raise NotImplementedError

    def from_corpus(self, corpus: Corpus) -> Dataset:
        """Build the dataset from the run's corpus, and return it."""
        raise NotImplementedError

    def entrants(self) -> list[Entrant]:
        """Return the keys that were submitted to the shared task, if there was one."""
        return []
