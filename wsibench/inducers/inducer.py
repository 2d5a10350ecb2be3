"""The base class of inducers, and the types of their inputs and outputs."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from wsibench.cache.hashing import hash_file, hash_values
from wsibench.cache.source_hash import Timestamped
from wsibench.compute.arrays import Array
from wsibench.corpus.corpus import PAD, Corpus
from wsibench.inducers.supervision import Supervision
from wsibench.text.language import Language, is_word
from wsibench.text.target import Context, Target

RawPredictions = Any
"""For each context, in order: a label (-1 or None for no prediction), a dict of weights, or a row of weights.

Lists, arrays and sparse matrices are all accepted. So is a dict from context id to any of these.
"""

Descriptions = Sequence[Sequence[str]] | Mapping[Any, Sequence[str]]
"""A few words for each sense: a list in which the label is the index, or a dict by label."""


@dataclass
class Senses:
    """An optional return type of `Inducer.induce`, which adds information about the senses to the predictions."""

    answers: RawPredictions
    descriptions: Descriptions = ()
    """A few keywords for each sense, by label."""
    label: Callable[[Sequence[Context]], RawPredictions] | None = None
    """A function that returns predictions for contexts that the inducer has not seen."""


class SenseModel:
    """The senses of one word, as `Inducer.fit` returns them.

    Make your model a dataclass of plain arrays, so that it is small and can be saved. Put what all words share into a
    field named `shared`, which is saved only once. The names of the class and of its fields are saved too, so
    renaming them makes senses that users have saved unreadable.
    """

    @property
    def can_be_validated(self) -> bool:
        """Whether a few contexts may be labelled on saving and on loading, to detect that the model has changed.

        Make it False if predictions cost money, or need more than the text.
        """
        return True

    def predict(self, contexts: Sequence[Context]) -> RawPredictions:
        """Return a prediction for each context. A prediction must not depend on the other contexts of the call."""
        raise NotImplementedError(f"{type(self).__name__} must define predict(self, contexts)")

    def predict_spans(self, corpus: Corpus, spans: Array) -> RawPredictions:
        """Return the result of `predict` for the sentences of `spans` in `corpus`, or None to fall back to `predict`.

        Define this if the model can work on a `toolkit.Lexicon`'s windows, which is far faster than tokenising text.
        """
        return None

    def describe(self) -> Descriptions:
        """Return a few keywords for each sense, by label."""
        return ()


@dataclass
class SingleSense(SenseModel):
    """The model of a word for which an inducer found too little evidence to distinguish senses."""

    def predict(self, contexts: Sequence[Context]) -> RawPredictions:
        return [0] * len(contexts)


@dataclass
class Word:
    """One target word and its instances. It contains no gold labels."""

    name: str
    target: Target
    contexts: Sequence[Context]
    """Their order depends on their text alone. It is independent of the file order and of the seed."""
    seed: int
    """It is derived from the run's seed and the word's name, so that predictions do not depend on scheduling."""
    _corpus: Corpus | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def language(self) -> Language:
        return self.target.language

    @property
    def corpus(self) -> Corpus:
        if self._corpus is None:
            raise AttributeError("to read word.corpus, set `uses_corpus = True` in the inducer's class")
        return self._corpus

    def rng(self, purpose: str = "") -> np.random.Generator:
        """Return a new random generator. Each `purpose` has its own stream, so caching a step affects no later step."""
        return np.random.default_rng(int(hash_values(self.seed, purpose), 16))

    def note(self, message: str) -> None:
        """Record `message` for the user. Words with the same message are reported together."""
        if message not in self.notes:
            self.notes.append(message)

    def warn_low_frequency(self, consequence: str) -> None:
        """Record a note that the corpus has too few occurrences. `consequence` describes the fallback."""
        absence_reason = not len(self.corpus.find(self.target)) and self.corpus.explain_missing_target(self.target)
        cause = "was not found" if absence_reason else "is rare"
        self.note(f"the target {cause} in the corpus, so {consequence}")

    def neighbours(self, context: Context, width: int = 25) -> list[str]:
        """Return the words within `width` tokens of the target, in lower case, without stop words and its own forms."""
        left, right = context.window(width)
        forms, stop_words = self.target.forms, self.language.stop_words
        words = (token.lower() for token in left + right if is_word(token))
        return [word for word in words if word not in forms and word not in stop_words]

    def occurrences(self, limit: int | None = None) -> Array:
        """Return the target's spans in the corpus: all of them, or a random sample of at most `limit`."""
        spans = self.corpus.find(self.target)
        if not len(spans) and (absence_reason := self.corpus.explain_missing_target(self.target)):
            self.note(absence_reason)
        has_pos = self.corpus.annotated or self.corpus.can_infer_pos(self.target)
        if self.target.pos and not has_pos and self.language.has_lemmas:
            self.note("the corpus has no tags, so targets were matched by their inflected forms")
        if limit is not None and len(spans) > limit:
            spans = spans[np.sort(self.rng("occurrences").choice(len(spans), limit, replace=False))]
        return spans

    def mask_target(self, windows: Array) -> Array:
        """Return `windows` of word IDs with the target's forms replaced by `PAD`, since those are never features."""
        return np.where(np.isin(windows, self.corpus.lookup(self.target.forms)), PAD, windows)

    def with_contexts_as_corpus(self) -> Word:
        """Return this word with its own contexts as its corpus. Use it if the target is missing from the corpus."""
        corpus = Corpus.from_texts((c.text for c in self.contexts), self.language, "self", cached=False)
        # Every context has the target's part of speech, so a tagger could only lose some.
        return Word(self.name, self.target, self.contexts, self.seed, corpus.without_tagger())


class Inducer(Timestamped):
    """The base class of inducers. An inducer is a dataclass, and its fields are its options.

    Define `induce`, which labels one word's instances, or `fit`, which returns a model of the word's senses. Call
    the number of senses `k`, so that one sweep can set it for all inducers. A docstring below a field describes it
    in `wsibench list`.
    """

    cacheable: ClassVar[bool] = False
    """Whether a stored result may be reused. A subclass does not inherit this attribute.

    Set it only if the predictions depend on nothing but the dataset, the corpus, the options, the seed, the source
    code, the library versions and `versions`.
    """
    supervision: Supervision | None = None
    """What the system has learnt from, which leaderboards show: `corpus`, `pretrained`, `supervised` or `llm`."""
    uses_instance_ids: bool = False
    """Whether `context.id` is the dataset's ID, for looking up predictions made elsewhere. Its rows are marked.

    By default the IDs are opaque, because dataset IDs correlate with the gold labels. If it depends on the options,
    set it in `__post_init__`.
    """
    uses_corpus: ClassVar[bool] = False
    """The corpus is fetched and indexed only if this is set."""
    thread_safe: ClassVar[bool] = False
    """Whether `induce` or `fit` may run for several words at once."""
    serial_labelling: ClassVar[bool] = False
    """Whether a thread-safe inducer's models must predict serially, for example because each call uses all cores."""
    conversion: ClassVar[str] = "as_given"
    """The default of `convert=`."""
    baseline: ClassVar[bool] = False
    """Whether it is a trivial baseline. Baselines run with every other inducer, so every leaderboard has them."""
    graded_only: ClassVar[bool] = False
    """Whether this baseline is added only to the leaderboards of datasets that have graded labels."""
    answers_other_ids: ClassVar[bool] = False
    """With `uses_instance_ids`, whether it may return predictions for IDs that are not in the dataset."""
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Named sets of options. Each becomes an `inducer=NAME` of its own."""
    runtime_options: ClassVar[tuple[str, ...]] = ()
    """The options that cannot affect a prediction, such as a timeout. They are neither recorded nor saved."""
    unsaved_options: ClassVar[tuple[str, ...]] = ()
    """Further options that saved senses omit, so that whoever applies them must set them again."""
    words_at_a_time: ClassVar[int | None] = None
    """If set, `wsibench senses` calls `prepare` for this many words of a corpus at a time, to bound the memory.

    A word's predictions must then not depend on the other words, so a shard passes only its own words to `prepare`.
    """
    unsaved_field: ClassVar[str] = ""
    """The name of a field in its models that is too large to save, such as a pretrained model. See `reopen`."""

    def check(self) -> None:
        """Raise `Unavailable`, with a suggested fix, if a dependency of this inducer is not installed."""

    def get_supervision(self) -> Supervision | None:
        """Return `supervision`. Override this if it depends on the options."""
        return self.supervision

    def prepare(self, words: Sequence[Word]) -> None:
        """Do the work that all the `words` share, and keep its result on `self`. This is called once for each run."""

    def induce(self, word: Word) -> RawPredictions | Senses:
        """Return a prediction for each of `word.contexts`. By default they come from the model that `fit` returns."""
        model = self.fit(word)
        return Senses(model.predict(word.contexts), model.describe(), model.predict)

    def fit(self, word: Word) -> SenseModel:
        """Learn the senses of the word, and return them as a model that can label any context."""
        raise NotImplementedError(f"{type(self).__name__} must define induce(self, word) or fit(self, word)")

    def compute_vectors(self, word: Word) -> Array | None:
        """Return a vector for each of `word.contexts`, or None if there are none. This is called after `induce`.

        On a dataset with two groups, an inducer that defines this gets the score `change_apd`.
        """
        return None

    def versions(self, language: Language) -> Mapping[str, str]:
        """Return the version of each input, other than the code and the options, that affects the predictions.

        An example is the commit of a pretrained model. The versions are recorded, and a stored result is reused
        only if they are the same. Leaderboards show the one named `dtype` among the resources. This is called before
        every run, so it should be quick.
        """
        return {}

    @classmethod
    def model_classes(cls) -> list[type[SenseModel]]:
        """Return the classes that saved senses may have. By default they are those in the inducer's own module."""
        modules = (sys.modules[base.__module__] for base in cls.__mro__ if base.__module__ in sys.modules)
        values = [value for module in modules for value in vars(module).values()]
        return [value for value in values if isinstance(value, type) and issubclass(value, SenseModel)]

    def reopen(self, language: Language, corpus: Corpus | None) -> object:
        """Return the value of `unsaved_field` for saved senses. The `corpus` is the one that they were trained on."""
        raise NotImplementedError(f"{type(self).__name__} sets unsaved_field, so it must define reopen")

    def checksums(self, language: Language) -> Mapping[str, str]:
        """Return a checksum of each file or model that `reopen` needs, by the name of the option that locates it.

        By default these are the options whose values are paths. Saved senses are rejected if a checksum has changed.
        """
        options = {option.name: getattr(self, option.name) for option in fields(self) if option.init}  # type: ignore[arg-type]
        return {name: hash_file(value) for name, value in options.items() if isinstance(value, Path)}

    def resources(self) -> list[str]:
        """Return the names of the resources used besides the corpus, such as a pretrained model, for leaderboards."""
        return []
