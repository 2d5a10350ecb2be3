"""The inputs of `wsibench senses`, and the jobs that compute its shards."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

from wsibench.cli.settings import Job
from wsibench.corpus.sources import DefaultCorpus
from wsibench.evaluation.request import generate_invocation_id
from wsibench.inducers.inducer import Inducer
from wsibench.inducers.shards import Shard, check_shardable
from wsibench.senses.corpus_occurrences import CorpusOccurrences
from wsibench.senses.dataset_occurrences import DatasetOccurrences
from wsibench.senses.learning import LabelledWord, LearningOptions, LearningPlan
from wsibench.senses.occurrences import OccurrenceSource
from wsibench.senses.storage.dependencies import open_corpus_source
from wsibench.text.language import Language
from wsibench.text.names import split_name
lazy from wsibench.cli.hydra.launching import launch_shards
lazy from wsibench.senses import shards


@dataclass(frozen=True)
class SensesInputs:
    """The arguments from which any process can open the occurrences and create the inducers."""

    job: Job
    words: list[str]
    has_dataset: bool
    max_contexts: int
    against: list[str]

    def create_comparison_inducers(self) -> dict[str, Inducer]:
        return {name: self.job.registry.create_instance("inducer", name) for name in self.against}

    def open_source(self) -> OccurrenceSource:
        """Return the selected dataset or corpus. The default is the demo dataset or corpus."""
        job, settings, source = self.job, self.job.settings, self.job.create_component("corpus")
        if not self.has_dataset and not isinstance(source, DefaultCorpus):
            language = Language.from_options(settings.language, settings.tokenized)
            return CorpusOccurrences(open_corpus_source(source, language), self.max_contexts)
        task = job.load_task()
        lemmas = {split_name(name)[0] for name in task.dataset.words}
        if self.has_dataset or all(split_name(word)[0] in lemmas for word in self.words):
            return DatasetOccurrences(task)
        if type(source) is DefaultCorpus:
            demo_corpus = open_corpus_source(job.registry.create_instance("corpus", "demo"), task.language)
            return CorpusOccurrences(demo_corpus, self.max_contexts)
        return CorpusOccurrences(task.corpus, self.max_contexts)

    def label_in_shards[T](
        self, hydra_overrides: list[str], plan: LearningPlan, callback: Callable[[LabelledWord], T]
    ) -> Generator[T]:
        """Yield what `plan.label_words(callback)` yields, after Hydra's launcher has computed the shards."""
        for inducer in (plan.inducer, *plan.against.values()):
            check_shardable(inducer)
        key, shard_count = shards.compute_shard_key(plan, self.job.registry), self.job.settings.shards
        job = replace(self.job, run_shard=_ShardRunner(self, plan.names, plan.options, key))
        launch_shards(hydra_overrides, lambda _: job, shard_count, generate_invocation_id())
        return shards.read_shards(plan, key, shard_count, callback)


@dataclass(frozen=True)
class _ShardRunner:
    inputs: SensesInputs
    names: list[str]
    options: LearningOptions
    key: str

    def __call__(self, shard: Shard) -> None:
        source, inducer = self.inputs.open_source(), self.inputs.job.create_component("inducer")
        for name in self.names:
            source.find_word(name)
        plan = LearningPlan(source, self.names, inducer, self.inputs.create_comparison_inducers(), self.options)
        shards.get_shard_directory(plan, self.key, shard)
