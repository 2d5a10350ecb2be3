"""A dataset paired with its language and corpus."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from wsibench.cache.hashing import hash_values
from wsibench.corpus.corpus import Corpus
from wsibench.corpus.sources import CorpusSource, DefaultCorpus, SelfCorpus
from wsibench.datasets.dataset import DEFAULT_CORPUS, Dataset, DatasetSource, list_corpus_texts, list_instances
from wsibench.datasets.frames import resolve_dataset
from wsibench.datasets.loading import finish_loading
from wsibench.errors import require
from wsibench.evaluation.contexts import get_word_language, locate_targets
from wsibench.inducers.inducer import Inducer, Word
from wsibench.io.frames import Frame
from wsibench.metrics.change_score import Groups, count_groups, index_groups
from wsibench.metrics.labelling import Labelling
from wsibench.registry.registry import Registry
from wsibench.text.codes import MULTIPLE_LANGUAGES, normalize_language_code
from wsibench.text.detection import detect_non_english_language, require_english
from wsibench.text.language import Language
from wsibench.text.names import split_language


def open_corpus(source: CorpusSource | Corpus, language: Language) -> Corpus:
    """Return the corpus of `source`, or raise InputError if its language is not `language`.

    Parameters
    ----------
    source : CorpusSource or Corpus
        A corpus that is already loaded is returned unchanged.
    language : Language
        The language of the run.
    """
    data_language = source.language.code if isinstance(source, Corpus) else source.language
    require(
        _is_compatible_language(data_language, language.code),
        f"the corpus is in {data_language}, but the language is {language.code}; use corpus=self or corpus=file",
    )
    return source if isinstance(source, Corpus) else source.load(language)


def open_dataset(
    source: DatasetSource, corpus: CorpusSource | Corpus, language: Language, registry: Registry
) -> Dataset:
    """Load a dataset.

    Parameters
    ----------
    source : DatasetSource
        The dataset to load.
    corpus, language
        The corpus of the run and its language. They are used only for a dataset that is generated from a corpus,
        such as pseudo-words.
    registry : Registry
        Supplies the default corpus.
    """
    if source.uses_corpus:
        if type(corpus) is DefaultCorpus:
            corpus = registry.create_instance("corpus", DEFAULT_CORPUS)
        dataset = source.from_corpus(open_corpus(corpus, language))
    else:
        dataset = source.load()
    dataset = finish_loading(dataset, source)
    dataset.source = source
    return dataset


def resolve_language(dataset: Dataset, code: str | None, tokenized: bool) -> Language:
    """Return the language of a run: `code`, else the language of `dataset`, else English.

    Parameters
    ----------
    dataset : Dataset
        A named dataset declares its language.
    code : str or None
        The user's option `language`. It must not contradict the dataset.
    tokenized : bool
        The user's option `tokenized`.
    """
    language = Language.from_options(code or dataset.language, tokenized)
    require(
        _is_compatible_language(dataset.language, language.code),
        f"the dataset {dataset.name} is in {dataset.language}, so language={code} cannot apply",
    )
    return language


def _is_compatible_language(data_language: str | None, code: str) -> bool:
    """Return whether `data_language` is unspecified or is the language `code`."""
    return not data_language or normalize_language_code(data_language) == code


@dataclass
class Task:
    """A dataset with the language and the corpus that inducers receive for it.

    Parameters
    ----------
    dataset : Dataset
        The instances and their gold labels.
    corpus_source : CorpusSource or Corpus
        The corpus that the user chose. It is loaded only when an inducer needs it.
    language : Language
        The language, as `resolve_language` returns it.
    registry : Registry
        Supplies the dataset's default corpus.
    notes : list of str
        Notes for the user about the language and the choice of corpus. The task appends to this list.
    has_user_language : bool
        Whether the user named the language. Otherwise the corpus of an English dataset is checked to be English.
    """

    dataset: Dataset
    corpus_source: CorpusSource | Corpus
    language: Language
    registry: Registry
    notes: list[str] = field(default_factory=list)
    has_user_language: bool = False

    def __post_init__(self) -> None:
        require(self.dataset.words, f"the dataset {self.dataset.name} contains no instance")
        self.checksum, self.text_checksum = self.dataset.compute_checksum(), self.dataset.compute_text_checksum()
        self.gold_arrays: dict[str, Labelling] = {}  # A cache that the scorer populates.
        if self.language.missing_resources_note and self.language.missing_resources_note not in self.notes:
            self.notes.append(self.language.missing_resources_note)

    @cached_property
    def groups(self) -> Groups:
        """The group index of each instance, if the labelled instances form several groups. Only scores use it."""
        names = set(self.dataset.get_scored_groups())
        groups = self.dataset.get_groups()
        return index_groups({word: {id: name for id, name in groups[word].items() if name in names} for word in groups})

    @cached_property
    def group_count(self) -> int:
        return count_groups(self.groups)

    @cached_property
    def groups_hash(self) -> str:
        """A hash of `groups`, or empty if there are none. The dataset's checksums do not cover the groups."""
        return hash_values(self.groups) if self.groups else ""

    @cached_property
    def words(self) -> list[Word]:
        """The words with their targets located. Each run gets its own copies from `copy_words_for_run`."""
        return locate_targets(self.dataset, self.language, 0, None)

    @cached_property
    def _language_tasks(self) -> list[Task]:
        tasks = []
        for code in dict.fromkeys(split_language(word)[1] for word in self.dataset.words):
            dataset = self.dataset.select_words(word for word in self.dataset.words if split_language(word)[1] == code)
            language = get_word_language(next(iter(dataset.words)), self.language)
            dataset = replace(dataset, language=language.code, notes=[])
            tasks.append(Task(dataset, self.corpus_source, language, self.registry, has_user_language=True))
        return tasks

    def split_by_language(self, inducer: Inducer) -> list[Task]:
        """Return the tasks that `inducer` runs on: one for each language of the dataset, each with its own corpus."""
        if self.language.code != MULTIPLE_LANGUAGES or inducer.baseline or inducer.answers_other_ids:
            return [self]
        require(
            not inducer.uses_corpus or isinstance(self.corpus_source, DefaultCorpus | SelfCorpus),
            "the dataset has several languages, and a corpus has one. Use corpus=self, or set dataset.subset",
        )
        return self._language_tasks

    def get_inducer_corpus(self, inducer: Inducer) -> Corpus | None:
        """Return the corpus for `inducer`, or None if it uses none.

        Raise InputError if the inducer would read text in another language as if it were English.
        """
        # A baseline and a precomputed key give the same predictions in any language.
        if self.language.assumed and not inducer.baseline and not inducer.answers_other_ids:
            require_english(self._detected_language, f"the dataset {self.dataset.name}")
        return self.corpus if inducer.uses_corpus else None

    @cached_property
    def _detected_language(self) -> str | None:
        return detect_non_english_language([instance.text for instance in list_instances(self.dataset)])

    @cached_property
    def corpus(self) -> Corpus:
        """The corpus that the user chose, or else the dataset's default."""
        source = self.corpus_source
        if type(source) is DefaultCorpus:
            source = self._default_source
            if isinstance(source, SelfCorpus) and self.dataset.corpus != "self":
                self.notes.append(
                    "The default corpus is not in the language of the dataset, so corpus=self is used instead."
                    " To learn from more text, set corpus=file and corpus.path."
                )
        corpus = self._open_corpus(source)
        return corpus if self.is_tagger_enabled else corpus.without_tagger()

    @property
    def is_tagger_enabled(self) -> bool:
        """The user's option `corpus.use_tagger`."""
        source = self.corpus_source.source if isinstance(self.corpus_source, Corpus) else self.corpus_source
        return getattr(source, "use_tagger", True)

    @property
    def has_default_corpus(self) -> bool:
        """Whether the corpus is the dataset's default corpus."""
        return (
            type(self.corpus_source) is DefaultCorpus
            or self.corpus.checksum == self._open_corpus(self._default_source).checksum
        )

    def _open_corpus(self, source: CorpusSource | Corpus) -> Corpus:
        if isinstance(source, SelfCorpus):
            return Corpus.from_texts(list_corpus_texts(self.dataset), self.language, "self")
        is_assumed = self.language.code == "en" and not self.has_user_language
        corpus = open_corpus(source, replace(self.language, assumed=is_assumed))
        return corpus.replace_words(self.dataset.replacements) if self.dataset.replacements else corpus

    @cached_property
    def _default_source(self) -> CorpusSource | Corpus:
        if isinstance(self.dataset.corpus, Corpus):
            return self.dataset.corpus
        source: CorpusSource = self.registry.create_instance("corpus", self.dataset.corpus)
        return source if _is_compatible_language(source.language, self.language.code) else SelfCorpus()


def build_task(
    dataset: DatasetSource | Dataset | Frame,
    corpus: CorpusSource | Corpus,
    registry: Registry,
    language: str | None = None,
    tokenized: bool = False,
) -> Task:
    """Return the task for the user's options, and load `dataset` if it is a source or a frame.

    A corpus that is already loaded, passed as `corpus` or as the dataset's default, determines the tokenisation and
    the default `language`.
    """
    require(
        isinstance(corpus, CorpusSource | Corpus),
        f"corpus cannot be of type {type(corpus).__name__}; use load_corpus or Corpus.from_texts",
    )
    if not isinstance(dataset, DatasetSource):
        dataset = resolve_dataset(dataset)
    loaded_corpus = dataset.corpus if isinstance(dataset, Dataset) and not isinstance(corpus, Corpus) else corpus
    if isinstance(loaded_corpus, Corpus):
        language, tokenized = language or loaded_corpus.language.code, loaded_corpus.language.tokenized
    if not isinstance(dataset, Dataset):
        dataset = open_dataset(dataset, corpus, Language.from_options(language, tokenized), registry)
    return Task(
        dataset, corpus, resolve_language(dataset, language, tokenized), registry, has_user_language=bool(language)
    )
