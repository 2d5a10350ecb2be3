"""The stored record of one run: its specification and its result. docs/store.md lists the fields."""

import json
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from wsibench.cache.hashing import hash_values
from wsibench.inducers.supervision import UNDECLARED
from wsibench.io.files import File
from wsibench.metrics.catalog import SCORER_VERSION
from wsibench.metrics.scorer import WordMetricTable
from wsibench.registry.presets import TuningSummary
from wsibench.store.migrations.fields import FORMAT, migrate_record
lazy from wsibench.io.frames import FRAME_NAME

MIN_COVERAGE = 0.95
"""A run with predictions for a smaller fraction of the instances is not ranked."""


def has_sufficient_coverage(coverage: float) -> bool:
    """Return whether a run with this `coverage` is ranked, with a tolerance for floating-point error."""
    return coverage >= MIN_COVERAGE - 1e-9


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """A dataset, and how it is scored. Runs are ranked together only if their signatures are equal."""

    name: str
    variant: str
    subset: str
    checksum: str
    """A hash of the words, the ids, the tokens of the contexts and the gold labels."""
    contexts: str
    """A hash of the input of an inducer: the exact text and the spans."""
    protocol: str
    headline: str
    scores: tuple[str, ...]
    """The metrics that the leaderboard shows in addition to the primary metric, `headline`."""
    caveat: str
    pos: str
    public: bool
    """Whether the gold labels may be disclosed."""
    notes: tuple[str, ...] = ()
    scorer: int = SCORER_VERSION
    is_dev_split: bool = False
    without_semeval_lemmas: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} {self.variant}".strip()

    @property
    def is_user_dataset(self) -> bool:
        """Whether the instances are from the user's files or frame, so that `name` does not identify them."""
        return self.name in ("file", FRAME_NAME)

    @property
    def signature(self) -> str:
        data = f"data:{self.checksum[:12]}|text:{self.contexts[:8]}"
        return f"{data}|subset:{self.subset}|protocol:{self.protocol}|scorer:{self.scorer}"


@dataclass(frozen=True, kw_only=True)
class ComponentSpec:
    """An inducer or a conversion, with all of its options."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The checksum of each option that is a file or an object."""
    plugin: str = ""
    home: str = ""
    """A hash of the name of the installed plugin, or of the location of the plugin's file."""
    version: str = ""
    code: str = ""
    """A hash of the plugin's source code."""
    is_builtin: bool = False


@dataclass(frozen=True, kw_only=True)
class PluginScore:
    """The metadata of a plugin's metric that a leaderboard needs when the plugin is not loaded."""

    code: str
    invocation: str = ""
    """The command that computed the score, if the score is not cacheable."""
    column: str
    meaning: str = ""
    parts: tuple[str, ...]
    lower_is_better: bool = False
    descriptive: bool = False
    is_mean: bool = True
    """Whether it is the weighted mean of its single per-word statistic. Any other aggregation needs the plugin."""


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    """Everything that determines the result of a run and is known before the run starts."""

    benchmark: Benchmark
    label: str
    """The preset, and the options that differ from it."""
    name: str = ""
    """The name that the user gave the row, if any."""
    origin: str = ""
    """A hash of the locations of the plugin's file and of the input files. Edits to those files do not change it."""
    inducer: ComponentSpec
    convert: ComponentSpec
    seed: int = 0
    corpus: dict[str, str] | None = None
    language: str = ""
    tokenized: bool = False
    mapping: bool = True
    baseline: bool = False
    uses_instance_ids: bool = False
    supervision: str = UNDECLARED
    """One of `SUPERVISION_NAMES`."""
    source_url: str = ""
    """Where the system's code or description is published, as its user declares."""
    dev_sets: tuple[str, ...] = ()
    """The datasets on which its settings were chosen, as its user declares."""
    revision: str = ""
    """A hash of `source_hashes` and `versions`. For an inducer that is not cacheable, it is unique to one command."""
    source_hashes: dict[str, str] = field(default_factory=dict)
    """The hashes of the source code of the plugin, of the harness and of the corpus index."""
    versions: dict[str, str] = field(default_factory=dict)
    """The versions of Python, of the libraries that the code imports, and of pretrained models."""
    tuning: TuningSummary | None = None
    """How the preset that the run uses was tuned."""
    uncacheable_reason: str = ""
    """Why the run can never be reused, or empty if it can."""
    original_format: int = FORMAT
    """The store format in which the run was first written. Hashes are comparable only within one format."""

    @property
    def row_name(self) -> str:
        return self.name or self.label

    @property
    def is_submission(self) -> bool:
        """Whether the predictions are a shared-task submission, of which a store contains only the scores."""
        return self.inducer.name == "entrant"

    @cached_property
    def predictions_key(self) -> str:
        """A hash of everything that determines the raw predictions, except the seed."""
        inducer, corpus = self.inducer, self.corpus and self.corpus["checksum"]
        options = inducer.name, inducer.options, inducer.files
        return hash_values(options, corpus, self.language, self.tokenized, self.revision, self.benchmark.contexts)

    @cached_property
    def conversion_key(self) -> str:
        """A hash of everything that determines how the raw predictions are scored on one benchmark."""
        convert = self.convert
        return hash_values(convert.name, convert.options, convert.files, convert.code, self.mapping)

    @cached_property
    def unnamed_row_key(self) -> str:
        """The `row_key` that the run would have without a name."""
        # Format 1 has no `origin`, and distinguished rows by their options and the content of their files.
        origin = self.origin or [self.inputs_key, self.inducer.options, self.convert.options, self.corpus]
        return hash_values(self.benchmark.signature, self.label, origin)

    @cached_property
    def row_key(self) -> str:
        """Runs with the same key belong to one row, in which a later version replaces an earlier one."""
        return hash_values(self.benchmark.signature, self.name) if self.name else self.unnamed_row_key

    @property
    def inputs_key(self) -> str:
        """A hash of `label`, the plugin's name and the content of the input files, independent of their location."""
        uses_dataset_corpus = self.corpus is not None and self.corpus["name"] == "self"
        return hash_values(
            self.label, self.inducer.plugin, self.inducer.files, self.convert.files, uses_dataset_corpus or self.corpus
        )


@dataclass(frozen=True, kw_only=True)
class Result:
    """The result of a run: predictions and their scores, or an error."""

    error: str | None = None
    seconds: float | None = None
    peak_memory: int | None = None
    tokens: int | None = None
    """The tokens of the requests to a chat model and of its replies, including those that were cached."""
    vector_distances: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Each word's `ScoredWord.vector_distances`."""
    vector_groups: str = ""
    """The hash of the groups between which `vector_distances` were measured."""
    resources: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reusable: bool = True
    """False if the inducer is not cacheable, or if its source code or input files changed while it ran."""
    invocation: str = ""
    """A random ID of the command or the library call that produced the result."""
    observed_inputs: dict[str, str] = field(default_factory=dict)
    """The checksums of undeclared inputs. Only format 2 recorded them."""
    files: dict[str, str] = field(default_factory=dict)
    """The paths of `raw`, `scored` and `senses` within the store."""
    time: float = field(default_factory=time.time)
    scoring_time: float = 0
    """When the scores were last computed, or 0 if that is unknown. Scoring again does not change `time`."""
    scoring: str = ""
    """A hash of the code of the built-in scores. If the dataset has two groups, `+` and their hash follow."""
    extra_scores: dict[str, PluginScore] = field(default_factory=dict)
    scores: WordMetricTable | None = None

    @property
    def update_time(self) -> float:
        return max(self.time, self.scoring_time)

    @property
    def groups_hash(self) -> str:
        """The hash of the groups that the scores were computed with, or empty if there were none."""
        return self.scoring.partition("+")[2]


@dataclass(frozen=True)
class Record:
    plan: RunSpec
    result: Result
    path: Path | None = field(default=None, compare=False)
    """The file that it was read from."""

    @property
    def notes(self) -> list[str]:
        """The distinct notes about the dataset, the run and its scores."""
        # Except for a submission, the scorer's notes only repeat the dataset's notes and the coverage.
        scorer_notes = self.result.scores.notes if self.result.scores and self.plan.is_submission else []
        return list(dict.fromkeys([*self.plan.benchmark.notes, *self.result.notes, *scorer_notes]))

    def to_json(self) -> str:
        """Return the record as one JSON object, with one field on each line."""
        fields = {"format": FORMAT, "status": "failed" if self.result.error else "ok"}
        fields |= msgspec.to_builtins(self.plan) | msgspec.to_builtins(self.result)
        lines = (f' "{name}": {json.dumps(value, separators=(",", ":"))}' for name, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @staticmethod
    def read(path: Path) -> Record:
        """Read a record of any released format. Raise ValueError with the cause if it is corrupt."""
        try:
            fields = migrate_record(json.loads(File(path).read()))
            return Record(msgspec.convert(fields, RunSpec), msgspec.convert(fields, Result), path)
        except (msgspec.ValidationError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError(f"a field is missing or of the wrong type: {error}") from None
