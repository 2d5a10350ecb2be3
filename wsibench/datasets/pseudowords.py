"""`dataset=pseudowords` merges words of a corpus, and tests whether an inducer separates them (Schütze 1998)."""

from dataclasses import dataclass, field

import numpy as np

from wsibench.cache.hashing import hash_values
from wsibench.corpus.corpus import Corpus
from wsibench.datasets.dataset import Dataset, DatasetSource
from wsibench.errors import check_minimum, require


@dataclass
class Pseudowords(DatasetSource):
    """Words of the corpus are merged into one, and each represents a sense, so no labels are needed."""

    words: list[str] = field(default_factory=list)
    """The words to merge, as in `[banana+door,river+violin]`; by default words of similar frequency are drawn."""
    count: int = 20
    """The number of pseudo-words to draw if `words` is empty."""
    senses: int = 2
    """The number of words that are merged into each drawn pseudo-word."""
    instances: int = 200
    """The maximum number of instances of each pseudo-word."""
    min_count: int = 100
    """The number of times that a word must occur in the corpus to be drawn."""
    seed: int = 0
    """The seed for drawing words and instances, which is independent of the run's seed."""

    uses_corpus = True

    def __post_init__(self) -> None:
        check_minimum(1, self, "count", "instances", "min_count")
        check_minimum(2, self, "senses")
        check_minimum(0, self, "seed")

    def from_corpus(self, corpus: Corpus) -> Dataset:
        rng = np.random.default_rng(self.seed)
        groups = [_parse_members(specification, corpus) for specification in self.words] or self._sample_groups(
            corpus, rng
        )
        # The names are opaque and all forms become one token, so only the context distinguishes the senses.
        prefix = (
            "pseudoword" if "pseudoword1" not in corpus.numbers else f"pseudo{hash_values(corpus.checksum)[:6]}word"
        )
        member_by_form, replacements = {}, {}
        for group_number, group in enumerate(groups, 1):
            for member in group:
                for form in sorted(corpus.language.get_forms(member)):
                    require(form not in member_by_form, f"dataset.words: {form!r} is listed twice")
                    member_by_form[form], replacements[form] = member, f"{prefix}{group_number}"
        dataset = Dataset("pseudowords", language=corpus.language.code, variant=corpus.name)
        dataset.corpus, dataset.replacements = corpus, replacements
        merged_corpus = corpus.replace_words(replacements)
        for name in dict.fromkeys(replacements.values()):
            positions = merged_corpus.positions(merged_corpus.lookup([name]))
            sampled_positions = rng.permutation(positions)[: self.instances]
            contexts = merged_corpus.contexts(np.stack([sampled_positions, sampled_positions + 1], axis=1))
            for original_word_id, context in zip(corpus.words_at(sampled_positions), contexts, strict=True):
                dataset.add(name, context.text, member_by_form[corpus.vocabulary[original_word_id]], span=context.span)
        return dataset

    def _sample_groups(self, corpus: Corpus, rng: np.random.Generator) -> list[list[str]]:
        """Return groups of content words, as lemmas, that are adjacent in frequency rank."""
        language = corpus.language
        candidates: list[str] = []
        excluded_forms = set(language.stop_words)
        for word in corpus.vocabulary[100 : min(int((corpus.counts >= self.min_count).sum()), 5000)]:
            if word.isalpha() and language.lemmatize(word) == word and not excluded_forms & language.get_forms(word):
                candidates.append(word)
                excluded_forms |= language.get_forms(word)
        group_count = len(candidates) // self.senses
        require(
            group_count >= self.count,
            f"the corpus has words for only {group_count} pseudo-words; lower dataset.count or dataset.min_count",
        )
        starts = np.sort(rng.choice(group_count, self.count, replace=False)) * self.senses
        return [candidates[start : start + self.senses] for start in starts]


def _parse_members(specification: str, corpus: Corpus) -> list[str]:
    words = [" ".join(corpus.language.tokenize(word)).lower() for word in specification.split("+")]
    require(len(words) > 1, f"dataset.words: join the words of a pseudo-word by +, as in [{specification}+door]")
    for word in words:
        require(
            len(corpus.lookup(corpus.language.get_forms(word))), f"dataset.words: the corpus does not contain {word!r}"
        )
    return words
