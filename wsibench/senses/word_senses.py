"""The senses of one word, which can label new sentences and be saved."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from wsibench.datasets.dataset import Dataset, list_instances
from wsibench.datasets.tables.spans import strip_head_tags
from wsibench.errors import require
from wsibench.evaluation.contexts import locate_instance
from wsibench.metrics.keys import Weights
from wsibench.reporting.notebook import render_notebook_html
from wsibench.senses.notebook import EXCERPT_WIDTH, build_sense_table
from wsibench.senses.storage.writer import FittedWord, open_senses_writer
from wsibench.stats.sense_summary import MAX_EXAMPLES, SenseSummary
from wsibench.text.excerpts import split_at_span, truncate_excerpt
from wsibench.text.target import Context


class WordSenses:
    """The induced senses of one word, as `wsibench.learn` and `wsibench.load_senses` return them."""

    def __init__(self, fitted_word: FittedWord) -> None:
        self._fitted_word = fitted_word

    def __repr__(self) -> str:
        return f"WordSenses(senses={self.senses!r})"

    def _repr_html_(self) -> str:
        word, contexts, senses = self._fitted_word.word.name, self.contexts, []
        for sense in self.senses:
            excerpts = (split_at_span(contexts[id].text, contexts[id].span) for id in sense.examples)
            senses.append((word, sense, next((truncate_excerpt(e, EXCERPT_WIDTH) for e in excerpts), None)))
        return render_notebook_html(build_sense_table(f"Senses of {word}", senses, self.notes))

    @property
    def senses(self) -> list[SenseSummary[str]]:
        """A summary of each sense, from the largest to the smallest. Senses with one name are merged."""
        merged: dict[str, SenseSummary[str]] = {}
        for summary in self._fitted_word.summaries:
            name = self._fitted_word.predictor.get_sense_name(summary.label)
            sense = merged.setdefault(name, SenseSummary(name, 0))
            sense.share = round(sense.share + summary.share, 4)
            sense.words = list(dict.fromkeys([*sense.words, *summary.words]))
            sense.examples = [*sense.examples, *summary.examples][:MAX_EXAMPLES]
            sense.gold = dict(Counter(sense.gold) + Counter(summary.gold))
        return sorted(merged.values(), key=lambda sense: -sense.share)

    @property
    def contexts(self) -> dict[str, Context]:
        """The contexts that the senses were induced from, by id. Loaded senses may have only their examples."""
        return {context.id: context for context in self._fitted_word.word.contexts}

    @property
    def notes(self) -> list[str]:
        """Warnings and other notes about how the senses were learnt."""
        return self._fitted_word.word.notes

    def label(self, sentences: Iterable[str]) -> list[str | None]:
        """Return the label of each sentence's highest-weighted sense, or None where the inducer makes no prediction.

        Parameters
        ----------
        sentences
            Sentences that contain the word. If it occurs more than once, mark the target as `<head>bank</head>`.
        """
        return [
            label or None for label in self._fitted_word.predictor.predict_labels(self._locate_targets(sentences))[0]
        ]

    def weights(self, sentences: Iterable[str]) -> list[Weights]:
        """Return each sentence's weights by label. `sentences` is as for `label`."""
        return self._fitted_word.predictor.predict_weights(self._locate_targets(sentences))

    def save(self, directory: str | Path) -> None:
        """Save the senses, for `wsibench.load_senses` and `wsibench tag`.

        Parameters
        ----------
        directory
            A new or empty directory, or one that contains only previous senses of this word that were not renamed.
            `wsibench.learn_words` saves many words in one directory.
        """
        require(
            self._fitted_word.config, "these senses are already saved; to have them elsewhere, copy their directory"
        )
        with open_senses_writer(directory, [self._fitted_word.word.name]) as writer:
            writer.add_word(self._fitted_word)

    def _locate_targets(self, sentences: Iterable[str]) -> list[Context]:
        require(not isinstance(sentences, str), "pass a list of sentences, even for one")
        word, dataset = self._fitted_word.word, Dataset()
        for text, span in map(strip_head_tags, sentences):
            dataset.add(word.name, text, span=span)
        return [locate_instance(word, instance) for instance in list_instances(dataset)]
