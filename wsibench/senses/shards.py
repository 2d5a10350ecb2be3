"""Keep the labels and the models of each shard of a word list in the cache, which the nodes of a cluster share."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from wsibench.cache import cache
from wsibench.cache.hashing import hash_values
from wsibench.evaluation.identity import Identity
from wsibench.evaluation.request import generate_invocation_id
from wsibench.inducers.shards import Shard
from wsibench.registry.registry import Registry
from wsibench.senses.learning import LabelledWord, LearningPlan
from wsibench.senses.predictor import Predictor
from wsibench.senses.storage.serialization import read_model_file, write_model_file
from wsibench.senses.storage.writer import FittedWord, SavedModel, SensesWriter
from wsibench.senses.tagging import TaggedOccurrences
from wsibench.stats.sense_summary import SenseSummary


@dataclass
class _WordMetadata:
    """What a shard stores of a word, beside its arrays."""

    notes: list[str]
    summaries: list[SenseSummary[str]]
    keywords: dict[str, list[str]]
    sense_names: list[str]
    has_dependencies: bool


def compute_shard_key(plan: LearningPlan, registry: Registry) -> str:
    """Return a hash of all that determines the shards of `plan`. It is random if an inducer is not cacheable."""
    key: list[object] = [plan.source.checksum, plan.names, list(plan.against), repr(plan.options)]
    for inducer in (plan.inducer, *plan.against.values()):
        identity = Identity("inducer", inducer, registry, Path.cwd())
        if identity.explain_uncacheable():
            return generate_invocation_id()
        config, choice = plan.source.create_config(inducer, plan.options.seed), identity.choice
        key += [choice.name, choice.options, choice.files, identity.source.hash, config.language.fingerprint]
        key += [None if config.corpus is None else config.corpus.key, repr(inducer.versions(config.language))]
    return hash_values(key)


def get_shard_directory(plan: LearningPlan, key: str, shard: Shard) -> Path:
    """Return the cache entry of `shard`. It is computed unless a job has finished it."""

    def build(directory: Path) -> None:
        names, writer = shard.select_names(plan.names), SensesWriter(directory)
        for index, labelled in enumerate(plan.label_words(lambda labelled: labelled, names)):
            tagged, fitted = labelled.tagged, labelled.tagged.fitted_word
            has_dependencies = plan.options.should_save and writer.write_model(fitted, directory / f"model-{index}.npz")
            metadata = _WordMetadata(
                fitted.word.notes, fitted.summaries, dict(fitted.keywords), tagged.sense_names, has_dependencies
            )
            arrays = [tagged.rows, tagged.sense_indices, tagged.weights, *labelled.comparison_labels]
            write_model_file(directory / f"labels-{index}.npz", msgspec.to_builtins(metadata), arrays)

    return cache.get_or_build_directory("shards", [key, shard.index, shard.count], build)


def read_shards[T](
    plan: LearningPlan, key: str, shard_count: int, callback: Callable[[LabelledWord], T]
) -> Generator[T]:
    """Yield what `plan.label_words(callback)` yields, from the shards."""
    locations: dict[str, tuple[Path, int]] = {}
    for shard in (Shard(index, shard_count) for index in range(shard_count)):
        directory = get_shard_directory(plan, key, shard)
        locations |= {name: (directory, index) for index, name in enumerate(shard.select_names(plan.names))}
    for name in plan.names:
        directory, index = locations[name]
        payload, (rows, sense_indices, weights, *comparison_labels) = read_model_file(directory / f"labels-{index}.npz")
        metadata, word = msgspec.convert(payload, _WordMetadata), plan.source.create_word(name, plan.config)
        word.notes = metadata.notes
        model = SavedModel(directory / f"model-{index}.npz", metadata.has_dependencies)
        # All occurrences are labelled already, so the predictor only names the senses.
        predictor = Predictor(lambda contexts: [None] * len(contexts), name)
        fitted_word = FittedWord(word, predictor, metadata.summaries, metadata.keywords, plan.config, model)
        tagged = TaggedOccurrences(
            name, fitted_word, plan.source.get_occurrences(name), rows, metadata.sense_names, sense_indices, weights
        )
        yield callback(LabelledWord(tagged, comparison_labels))
