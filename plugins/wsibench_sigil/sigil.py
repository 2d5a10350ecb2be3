"""SIGIL as Neill (2002) describes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from wsibench import Between, Context, Corpus, Inducer, OneOf, SenseModel, Word
from wsibench.toolkit import Array, Lexicon, SingleSense, check_minimum, require
from wsibench_sigil.disambiguation import compute_sense_votes
from wsibench_sigil.neighbourhood import build_candidate_mask
from wsibench_sigil.seed_selection import (
    SeedSelection,
    SeedSelectionOptions,
    select_seeds_from_corpus,
    select_seeds_from_instances,
)


@dataclass
class SigilModel(SenseModel):
    """The relevant words of one target, and how strongly each of them is associated with each sense."""

    words: Array
    """The relevant words as text, so that the model needs no corpus."""
    table: Array
    """P(W = S_j | w), with a row for each relevant word and a column for each sense."""
    seeds: Array
    """The row of each sense's seed word."""
    width: int
    """The number of tokens on each side of the target that vote."""

    def predict(self, contexts: Sequence[Context]) -> Array:
        """Return each sense's fraction of the votes of the context's words."""
        return self._compute_vote_fractions(self._lexicon.encode(contexts, self.width))

    def predict_spans(self, corpus: Corpus, spans: Array) -> Array:
        return self._compute_vote_fractions(self._lexicon.encode_spans(corpus, spans, self.width))

    def _compute_vote_fractions(self, windows: Array) -> Array:
        votes = compute_sense_votes(windows, np.arange(len(self.words)), self.table)
        # A context with no relevant word gets the senses' overall proportions.
        votes[~votes.any(1)] = self.table.sum(0)
        return np.asarray((votes / votes.sum(1, keepdims=True)).round(6))

    def describe(self) -> list[list[str]]:
        """Return each sense's seed, and then the words with the highest probability for it."""
        rows = (dict.fromkeys([seed, *np.argsort(-self.table[:, j])[:8]]) for j, seed in enumerate(self.seeds))
        return [self.words[list(top_rows)].tolist() for top_rows in rows]

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.from_words(self.words.tolist())


@dataclass
class Sigil(Inducer):
    """Neill 2002: seed words for each sense, grown greedily over the target's relevant words."""

    k: Annotated[int, Between(2, 30, log=True)] = 5
    """The number of senses."""
    min_count: int = 5
    """A word can be relevant only if the corpus has it at least this many times."""
    stop_words: Annotated[int, OneOf(0, 30, 100, 300)] = 100
    """This many of the corpus's most frequent words are never relevant."""
    window: Annotated[int, OneOf(3, 5, 15)] = 15
    """Two words co-occur if a window of this many tokens, within one document, contains both."""
    block: int | None = None
    """If set, the corpus is counted in blocks of this many tokens, and pairs seen once in a block are dropped."""
    min_cooccurrences: int = 6
    """A word can be relevant only if it co-occurs with the target at least this many times."""
    relevant: Annotated[int, OneOf(500, 1_500, 3_000)] = 1_500
    """The number of relevant words, which are those that best predict that the target is near."""
    seed_candidates: int = 250
    """The first two seeds are chosen among this many of the most relevant words."""
    epsilon: float = 0.05
    """A word counts towards a seed's potential if it belongs to that seed with a probability above 1 - epsilon."""
    seeds: list[str] | dict[str, list[str]] | None = None
    """Your own seed words, one for each sense, as in [river,money] or {bank.n:[river,money]}."""
    smoothing: Annotated[float, Between(0.001, 1, log=True)] = 0.1
    """This is added to every co-occurrence count while the relevant words are labelled."""
    context: Annotated[int, Between(1, 30, log=True)] = 12
    """This many tokens on each side of the target vote for an instance's sense."""

    cacheable = True
    supervision = "corpus"
    uses_corpus = True
    thread_safe = True
    conversion = "hard"

    def __post_init__(self) -> None:
        check_minimum(0, self, "stop_words")
        check_minimum(1, self, "k", "min_count", "min_cooccurrences", "context")
        check_minimum(2, self, "window", "relevant", "seed_candidates")
        require(self.block is None or self.block >= 1000, "block must be at least 1,000 tokens, or null")
        require(0 < self.epsilon < 1, f"epsilon must be between 0 and 1, not {self.epsilon}")
        require(self.smoothing > 0, "smoothing must be above 0")
        seed_lists = self.seeds.values() if isinstance(self.seeds, dict) else [self.seeds or []]
        require(
            all(isinstance(seeds, list) and len(set(map(str, seeds))) == len(seeds) for seeds in seed_lists),
            "seeds must be distinct words, as in [river,money] or {bank.n:[river,money]}",
        )

    def prepare(self, words: Sequence[Word]) -> None:
        corpus = words[0].corpus
        self._candidate_mask = build_candidate_mask(corpus, self.min_count, self.stop_words)
        corpus.get_frequent_cooccurrences(self.window - 1)
        if isinstance(self.seeds, dict) and len(words) > 1:
            for name in self.seeds:
                require(any(word.name == name for word in words), f"seeds: the dataset has no word {name!r}")

    def fit(self, word: Word) -> SenseModel:
        selection = self._select_seeds(word, self.k)
        if not len(selection.seeds):
            return SingleSense()
        model = SigilModel(selection.word_strings, self._label_words(selection), selection.seeds, self.context)
        if self._get_user_seed_ids(word):
            self._warn_unused_seeds(word, model.words[model.seeds].tolist(), model.predict(word.contexts))
        return model

    @staticmethod
    def _warn_unused_seeds(word: Word, seeds: Sequence[str], weights: Array) -> None:
        """Warn about each seed whose sense is not the highest-weighted in any row of `weights`."""
        for index in np.setdiff1d(np.arange(len(seeds)), weights.argmax(1)).tolist():
            word.note(f"no instance has the sense of the seed {seeds[index]!r}")

    def _select_seeds(self, word: Word, sense_count: int) -> SeedSelection:
        """Find the relevant words, their similarity matrix and `sense_count` seeds (sections 5.1 to 5.3)."""
        user_seed_ids = self._get_user_seed_ids(word)
        settings = SeedSelectionOptions(
            self.window - 1, self.block, self.min_cooccurrences, self.relevant, self.seed_candidates, self.epsilon
        )
        selection = select_seeds_from_corpus(word, self._candidate_mask, user_seed_ids, sense_count, settings)
        if user_seed_ids:
            return selection
        if len(selection.word_ids) < max(self.k, 2):
            word.warn_low_frequency("its seeds come from the instances' own contexts")
            selection = select_seeds_from_instances(word, sense_count, settings)
        if len(selection.seeds) < self.k:
            word.note(f"there are too few relevant words for {self.k} senses")
        return selection

    def _label_words(self, selection: SeedSelection) -> Array:
        """Return the probability of each sense for each relevant word (section 5.4)."""
        from wsibench_sigil.growth import label_words

        return label_words(selection.matrix, selection.relevance, selection.seeds, self.smoothing)

    def _get_user_seed_ids(self, word: Word) -> list[int]:
        """Return the corpus word ids of the user-supplied seeds for `word`."""
        seeds = self.seeds.get(word.name, []) if isinstance(self.seeds, dict) else self.seeds or []
        word_ids = [word.corpus.numbers.get(str(seed).lower(), -1) for seed in seeds]
        for seed, word_id in zip(seeds, word_ids, strict=True):
            require(word_id >= 0, f"the seed {seed!r} is not in the corpus {word.corpus.name}")
            require(str(seed).lower() not in word.target.forms, f"the seed {seed!r} is a form of the target")
        return list(dict.fromkeys(word_ids))
