"""The tests that `wsibench check` runs on an inducer."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from wsibench.datasets.dataset import Dataset
from wsibench.datasets.demo import Demo, DemoCorpus
from wsibench.datasets.frames import resolve_dataset
from wsibench.errors import InvalidPredictionError, format_error
from wsibench.evaluation.contexts import locate_targets
from wsibench.inducers.execution import WordPredictions, induce_words
from wsibench.inducers.inducer import Inducer
from wsibench.inducers.opaque_ids import assign_opaque_ids
from wsibench.inducers.predictions import parse_predictions
from wsibench.io.frames import Frame
from wsibench.metrics.keys import Key, get_top_label
from wsibench.registry.loading import load_registry
from wsibench.text.language import Language

_IN_CORPUS_TEXTS = "The bank raised its interest rates.", "We sat on the bank of the river."
_OUT_OF_CORPUS_TEXTS = "A quoll hunts insects at night.", "The quoll is a spotted animal.", "They sold the quoll."


@dataclass(frozen=True)
class CheckResult:
    test: str
    status: Literal["ok", "FAIL", "skip"]
    detail: str = ""


def check(inducer: str | Inducer, dataset: Dataset | Frame | None = None) -> None:
    """Run the conformance tests, and raise an AssertionError that names each one that fails.

    Parameters
    ----------
    inducer
        An inducer, or the name of an installed one.
    dataset
        For an inducer that sets `uses_instance_ids`, the dataset or frame that it has predictions for. Other inducers
        are tested on the demo.
    """
    resolved_inducer = load_registry().create_instance("inducer", inducer) if isinstance(inducer, str) else inducer
    results = run_checks(resolved_inducer, None if dataset is None else resolve_dataset(dataset))
    if failures := [f"{result.test}: {result.detail}" for result in results if result.status == "FAIL"]:
        raise AssertionError("\n".join(failures))


def run_checks(inducer: Inducer, dataset: Dataset | None) -> Iterator[CheckResult]:
    """Run each test in turn. `dataset` is used only if `inducer.uses_instance_ids` is set."""
    inducer.check()
    is_lookup = inducer.uses_instance_ids
    suite = _ConformanceSuite(inducer, dataset if is_lookup and dataset else _load_demo_sample())
    dataset_tests: dict[str, Callable[[], None]] = {
        "predicts every instance": suite.check_full_coverage,
        "returns finite weights": suite.check_finite_weights,
        "is deterministic for one seed": suite.check_determinism,
    }
    synthetic_tests: dict[str, Callable[[], None]] = {
        "accepts one instance": lambda: suite.check_accepts_texts("bank.n", _IN_CORPUS_TEXTS[0]),
        "accepts a word that is not in the corpus": lambda: suite.check_accepts_texts("quoll.n", *_OUT_OF_CORPUS_TEXTS),
        "accepts an empty context": lambda: suite.check_accepts_texts(
            "bank.n", "", "bank", "Zzyx qwrt bank vrrm.", *_IN_CORPUS_TEXTS
        ),
        "accepts only empty contexts": lambda: suite.check_accepts_texts("bank.n", "bank", "bank"),
    }
    if type(inducer).fit is not Inducer.fit:
        synthetic_tests["predicts independently of the batch"] = suite.check_batch_invariance
    for name, test in (dataset_tests | synthetic_tests).items():
        if is_lookup and name in synthetic_tests:
            yield CheckResult(name, "skip", "the inducer sets uses_instance_ids, and this test creates new instances")
        elif is_lookup and not dataset:
            yield CheckResult(name, "skip", "the inducer sets uses_instance_ids; pass its dataset with dataset=")
        else:
            try:
                test()
            except Exception as error:
                yield CheckResult(name, "FAIL", format_error(error))
            else:
                yield CheckResult(name, "ok")


class _ConformanceSuite:
    """The conformance tests of one inducer. Each `check_*` method raises an exception if its test fails."""

    def __init__(self, inducer: Inducer, dataset: Dataset) -> None:
        self.inducer, self.dataset, self.language = inducer, dataset, Language(dataset.language or "en")
        self.corpus = DemoCorpus().load(Language()) if inducer.uses_corpus else None

    def induce_senses(self, dataset: Dataset) -> list[WordPredictions]:
        return induce_words(copy.copy(self.inducer), locate_targets(dataset, self.language, 0, self.corpus))

    def predict_key(self, dataset: Dataset) -> Key:
        return {
            word_predictions.word.name: word_predictions.weights for word_predictions in self.induce_senses(dataset)
        }

    @cached_property
    def predictions(self) -> Key:
        return self.predict_key(self.dataset)

    def check_full_coverage(self) -> None:
        for word, instances in self.dataset.words.items():
            for id in instances:
                if not self.predictions[word][id]:
                    raise InvalidPredictionError(f"instance {word} {id} has no prediction")

    def check_finite_weights(self) -> None:
        _ = self.predictions  # The harness raises an error for non-finite weights.

    def check_determinism(self) -> None:
        if self.predict_key(self.dataset) != self.predictions:
            raise InvalidPredictionError("the predictions differ")

    def check_accepts_texts(self, word: str, *texts: str) -> None:
        dataset = Dataset()
        for text in texts:
            dataset.add(word, text)
        self.induce_senses(dataset)

    def check_batch_invariance(self) -> None:
        dataset = Dataset(words={"bank.n": self.dataset.words["bank.n"]})
        predict = self.induce_senses(dataset)[0].senses.label
        if predict is None:
            return
        new_dataset = Dataset()
        for text in _IN_CORPUS_TEXTS:
            new_dataset.add("bank.n", text)
        contexts = assign_opaque_ids("bank.n", locate_targets(new_dataset, Language(), 0, None)[0].contexts)
        batch_predictions = parse_predictions(predict(contexts), [context.id for context in contexts])
        for context in contexts:
            single_prediction = parse_predictions(predict([context]), [context.id])[context.id]
            if (single_prediction and get_top_label(single_prediction)) != (
                batch_predictions[context.id] and get_top_label(batch_predictions[context.id])
            ):
                raise InvalidPredictionError(f"{context.text!r} gets another sense alone than beside another context")


def _load_demo_sample() -> Dataset:
    """Return the first two words of the demo."""
    demo = Demo().load()
    return demo.select_words(list(demo.words)[:2])
