"""A common interface to the occurrences of words in a corpus or a dataset."""

from collections.abc import Mapping, Sequence
from typing import Any

from wsibench.compute.arrays import Array
from wsibench.inducers.inducer import Inducer, Word
from wsibench.io.table_writer import OCCURRENCE_COLUMNS
from wsibench.metrics.keys import Weights
from wsibench.senses.predictor import Predictor, WeightedLabels
from wsibench.senses.storage.dependencies import TrainingConfig
from wsibench.text.target import Context, Target


class WordOccurrences:
    """All occurrences of one word. A *row* is the index of an occurrence, in text order."""

    groups: Array
    """The index of each occurrence's group in the `group_names` of its source."""
    documents: Array
    """The index of each occurrence's document."""

    def get_contexts(self, rows: Array) -> list[Context]:
        raise NotImplementedError

    def get_rows(self, ids: Sequence[str]) -> Array:
        """Return the row of each context id in `ids`."""
        raise NotImplementedError

    def get_columns(self, rows: Array) -> dict[str, list[Any]]:
        """Return the columns of an export, other than the word, the sense and its weight, and also `date`."""
        raise NotImplementedError

    def predict_labels(self, predictor: Predictor, rows: Array) -> WeightedLabels:
        return predictor.predict_labels(self.get_contexts(rows))

    def __len__(self) -> int:
        return len(self.groups)


class OccurrenceSource:
    """A corpus or a dataset in which to find occurrences."""

    name: str
    caveat: str = ""
    is_sampled: bool
    """Whether senses are learnt from a sample of the occurrences."""

    @property
    def checksum(self) -> str:
        """A hash that changes whenever the occurrences of a word, or the contexts that are learnt from, do."""
        raise NotImplementedError

    @property
    def notes(self) -> list[str]:
        raise NotImplementedError

    @property
    def group_names(self) -> list[str]:
        """The sorted names of the groups. An empty name represents occurrences without a group."""
        raise NotImplementedError

    @property
    def group_years(self) -> dict[str, str]:
        """The range of years, such as `1810–1860`, of each group that has dates and whose name contains no year."""
        return {}

    @property
    def columns(self) -> list[str]:
        return list(OCCURRENCE_COLUMNS)

    def find_word(self, word: str, target: Target | None = None) -> tuple[str, int]:
        """Return the name of `word` in this source and its occurrence count. Raise InputError if it does not occur."""
        raise NotImplementedError

    def get_occurrences(self, name: str) -> WordOccurrences:
        """Return the occurrences of a word that was passed to `find_word`."""
        raise NotImplementedError

    def create_config(self, inducer: Inducer, seed: int) -> TrainingConfig:
        raise NotImplementedError

    def create_word(self, name: str, config: TrainingConfig) -> Word:
        """Return the word as input for an inducer. Neither its contexts nor their order reveal their groups."""
        raise NotImplementedError

    def get_gold_labels(self, name: str) -> Mapping[str, Weights]:
        return {}
