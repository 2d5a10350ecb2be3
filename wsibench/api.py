"""The public functions of the library. The CLI is a thin layer over the same components."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

from wsibench.corpus.corpus import Corpus
from wsibench.corpus.sources import DefaultCorpus
from wsibench.datasets.dataset import Dataset
from wsibench.datasets.folds import FoldInput, load_official_folds, load_user_folds
from wsibench.datasets.frames import FrameOptions, resolve_dataset
from wsibench.errors import InputError, InvalidPredictionError, require
from wsibench.evaluation import runner
from wsibench.evaluation.export import export_instances, export_predictions
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.task import build_task, open_dataset
from wsibench.inducers.conversions import Conversion
from wsibench.inducers.inducer import Inducer, RawPredictions
from wsibench.inducers.predictions import parse_predictions
from wsibench.io.frames import Frame
from wsibench.leaderboards.boards import Board, load_boards
from wsibench.leaderboards.comparison import compare_rows
from wsibench.leaderboards.grouping import group_rows, warn_dropped_seeds
from wsibench.leaderboards.lookup import filter_boards_by_data, find_board, find_run_record
from wsibench.leaderboards.removal import remove_rows
from wsibench.leaderboards.selection import is_overall_requested, select_boards
from wsibench.metrics.keys import Key, Weights, read_key
from wsibench.metrics.scorer import score_keys
from wsibench.metrics.supervised import Folds
from wsibench.registry.loading import load_registry
from wsibench.registry.options import build_from_options
from wsibench.registry.presets import get_preset_name, is_preset_file
from wsibench.reporting.export import build_overview_dicts, build_row_dicts, flatten_row_dict
from wsibench.reporting.layout import Layout
from wsibench.reporting.output import (
    render_output,
    resolve_output_format,
    resolve_view,
    validate_layout,
    write_rendered_output,
)
from wsibench.results import Comparison, Leaderboard, Run, RunList, Scores, convert_to_subclass
from wsibench.senses.storage.dependencies import open_corpus_source
from wsibench.store.dataset_lookup import find_dataset_selector
from wsibench.store.repository import Store
from wsibench.text.language import Language

Plugins = Iterable[str | Path]
type DatasetSelector = str | Dataset | Frame


def load_dataset(name: str | Frame, *, corpus: Corpus | None = None, plugins: Plugins = (), **options: Any) -> Dataset:
    """Load a named dataset, a pandas or Polars frame, or your own files with `name="file"` and `path=`.

    Parameters
    ----------
    name
        One of the datasets that `wsibench list` shows, or a frame with the columns of a table.
    corpus
        The corpus from which pseudo-words are generated. Other datasets do not require one.
    plugins
        Python files to load as plugins.
    **options
        The dataset's options, which `wsibench list NAME` describes. A frame has those of `file`, except for `path` and
        `sheet`.
    """
    if not isinstance(name, str):
        if isinstance(columns := options.get("columns"), Mapping):  # A frame's column names may be numbers.
            options["columns"] = {column: None if value is None else str(value) for column, value in columns.items()}
        frame_options: FrameOptions = build_from_options(FrameOptions, options, "a frame")
        return frame_options.read_frame(name)
    registry = load_registry(plugins)
    source = registry.create_instance("dataset", name, options)
    if corpus is None:
        return open_dataset(source, DefaultCorpus(), Language(), registry)
    return open_dataset(source, corpus, corpus.language, registry)


def load_corpus(
    name: str, *, language: str | None = None, tokenized: bool = False, plugins: Plugins = (), **options: Any
) -> Corpus:
    """Load a named corpus, or your own with `name="file"` and `path=`. It is downloaded and indexed on first use.

    Parameters
    ----------
    name
        One of the corpora that `wsibench list` shows.
    language
        The ISO 639 code of its language. By default it is English, and your own files are rejected if they are not.
    tokenized
        Whether the text is split at whitespace only, with one sentence on each line.
    plugins
        Python files to load as plugins.
    **options
        The corpus's options, which `wsibench list NAME` describes.
    """
    return open_corpus_source(
        load_registry(plugins).create_instance("corpus", name, options), Language.from_options(language, tokenized)
    )


def load_inducer(name: str | Path, *, plugins: Plugins = (), **options: Any) -> Inducer:
    """Return an inducer with the given options.

    Parameters
    ----------
    name
        One of the inducers or presets that `wsibench list` shows, or a preset file that `wsibench tune` wrote.
    plugins
        Python files to load as plugins.
    **options
        The inducer's options, which `wsibench list NAME` describes.
    """
    name, plugins = _resolve_inducer_name(name, plugins)
    inducer: Inducer = load_registry(plugins).create_instance("inducer", name, options)
    return inducer


def _resolve_inducer_name(name: str | Path, plugins: Plugins) -> tuple[str, Plugins]:
    """Return the registered name of an inducer or preset file, and the plugins required to resolve it."""
    return (get_preset_name(name), [*plugins, name]) if is_preset_file(name) else (str(name), plugins)


class _RunOptions(TypedDict, total=False):
    convert: str | Conversion
    store: str | Path | None
    name: str
    source_url: str
    dev_sets: Iterable[str]
    language: str | None
    tokenized: bool
    protocol: str
    mapping: bool
    chance: Iterable[str]
    entrants: bool
    force: bool
    plugins: Plugins


@overload
def run(
    inducer: str | Path | Inducer,
    dataset: str | Dataset | Frame = ...,
    corpus: str | Corpus = ...,
    *,
    seed: int = ...,
    **options: Unpack[_RunOptions],
) -> Run: ...
@overload
def run(
    inducer: str | Path | Inducer,
    dataset: str | Dataset | Frame = ...,
    corpus: str | Corpus = ...,
    *,
    seed: Iterable[int],
    **options: Unpack[_RunOptions],
) -> RunList: ...
def run(
    inducer: str | Path | Inducer,
    dataset: str | Dataset | Frame = "demo",
    corpus: str | Corpus = "default",
    *,
    convert: str | Conversion = "default",
    seed: int | Iterable[int] = 0,
    store: str | Path | None = None,
    name: str = "",
    source_url: str = "",
    dev_sets: Iterable[str] = (),
    language: str | None = None,
    tokenized: bool = False,
    protocol: str = "default",
    mapping: bool = True,
    chance: Iterable[str] = (),
    entrants: bool = False,
    force: bool = False,
    plugins: Plugins = (),
) -> Run | RunList:
    """Run an inducer on a dataset, convert its predictions and score them.

    Parameters
    ----------
    inducer, dataset, corpus, convert
        Each is a name, or an object. The dataset determines the default corpus, and the inducer the default
        conversion. `dataset` may also be a pandas or Polars frame; use `load_dataset` to read it with options.
    seed
        The seed from which per-word seeds are derived, or an iterable of seeds. The seeds of an inducer that is not
        `cacheable` are averaged on a leaderboard only if one call ran them.
    store
        The directory in which the run and the baselines are saved. A result is reused if the inducer is `cacheable`.
    name
        The name of the run's row on the leaderboard. A later run with the same name replaces the row.
    source_url, dev_sets
        Where the system is published, and the datasets on which its settings were chosen. Leaderboards show them.
    language
        An ISO 639 code, for a dataset that does not declare its language.
    tokenized
        Whether the text is split at whitespace only.
    protocol
        `default`, or `semeval2013-release` to reproduce the tables published in 2013.
    mapping
        Set it to False if the inducer's labels are the gold senses.
    chance
        The names of additional scores for which the chance level and the chance-adjusted value are computed.
    entrants
        Whether to also score the keys submitted to the shared task. Requires `store`.
    force
        Whether to run the inducer even if the store has its result.
    plugins
        Python files to load as plugins.

    Returns
    -------
    Run or list of Run
        A run has `metrics`, `answers`, `notes`, `export(path)` and `to_frame()`. If `seed` is iterable, there is one
        run for each seed.
    """
    require(store is not None or not entrants, "entrants=True needs a store, in which the entrants' scores are saved")
    if isinstance(inducer, str | Path):
        inducer, plugins = _resolve_inducer_name(inducer, plugins)
    registry = load_registry(plugins)

    def resolve_component(kind: str, choice: Any) -> Any:
        return registry.create_instance(kind, choice) if isinstance(choice, str) else choice

    task = build_task(
        resolve_component("dataset", dataset), resolve_component("corpus", corpus), registry, language, tokenized
    )
    request = RunRequest(
        inducer=resolve_component("inducer", inducer),
        conversion=resolve_component("convert", convert),
        store=None if store is None else Store(store),
        name=name,
        source_url=source_url,
        dev_sets=[dev_sets] if isinstance(dev_sets, str) else list(dev_sets),
        protocol=protocol,
        mapping=mapping,
        chance=[chance] if isinstance(chance, str) else list(chance),
        entrants=entrants,
        force=force,
    )
    seeds = seed if isinstance(seed, Iterable) and not isinstance(seed, str) else [seed]
    requests = [replace(request, seed=int(value)) for value in seeds]
    require(requests, "seed must contain at least one value")
    runs = RunList(convert_to_subclass(runner.run_task(task, seed_request), Run) for seed_request in requests)
    if request.store and any(run.record.result.invocation == request.invocation for run in runs):
        records = request.store.get_benchmark_records(runs[0].record.plan.benchmark)
        warn_dropped_seeds(group_rows(records), request.invocation)
    return runs if seeds is seed else runs[0]


def score(
    gold: str | Path | Key,
    system: str | Path | Key,
    metrics: Iterable[str] | None = None,
    *,
    mapping: bool = True,
    protocol: str = "default",
    folds: Sequence[FoldInput] = (),
    plugins: Plugins = (),
) -> Scores:
    """Score a system's key against the gold key.

    Parameters
    ----------
    gold, system
        Each is a key file, or a dict by word and then by instance ID, whose values are labels or weights by label.
    metrics
        The names of the scores. Any score may be given as `NAME_chance` or `NAME_adjusted`. The default is every
        score, with those two forms for `fuzzy_avg`, `hard_avg`, `bcubed` and `ari`. It includes `supervised_recall`
        only if `folds` are given.
    mapping
        Set it to False if the system's labels are the gold senses.
    protocol
        `default`, or `semeval2013-release` to reproduce the tables published in 2013.
    folds
        Five test folds for `supervised_recall`. Each is a key file, or a dict that maps each word to a list of IDs.
        The SemEval-2010 gold key requires none: the organisers' folds are downloaded if `metrics` names that score.
    plugins
        Python files that add scores.

    Returns
    -------
    Scores
        It has `metrics`, `by_word(name)` and `notes`.
    """
    catalog = load_registry(plugins).catalog
    gold, system, metric_names = _load_key(gold), _load_key(system), None if metrics is None else list(metrics)
    test_folds: Folds = ()
    if folds:
        test_folds = load_user_folds(gold, folds)
    elif catalog.needs_folds(metric_names or []):
        test_folds = load_official_folds(gold, "folds=[A, B, C, D, E]")
    scores = score_keys(
        gold, system, metric_names, mapping=mapping, protocol=protocol, folds=test_folds, catalog=catalog
    )
    return convert_to_subclass(scores, Scores)


def score_labels(
    gold: RawPredictions,
    system: RawPredictions,
    metrics: Iterable[str] | None = None,
    *,
    mapping: bool = True,
    folds: Iterable[Iterable[int]] = (),
) -> dict[str, float | None]:
    """Score the instances of one word, and return the scores by name.

    Parameters
    ----------
    gold, system
        Each instance's label, or its weights. -1 and None denote a missing label.
    metrics, mapping
        As for `score`.
    folds
        Five test folds for `supervised_recall`. Each lists the zero-based indices of its instances.
    """
    require(len(gold) == len(system), f"there are {len(gold)} gold labels, but {len(system)} predictions")
    ids = [str(index) for index in range(len(gold))]
    key_pair = {"word": _validate_predictions(gold, ids)}, {"word": _validate_predictions(system, ids)}
    test_folds = [{"word": [str(instance_index) for instance_index in fold]} for fold in folds]
    return score(*key_pair, metrics, mapping=mapping, folds=test_folds).metrics


def _load_key(key: str | Path | Key) -> Key:
    if isinstance(key, str | Path):
        return read_key(key)
    require(not hasattr(key, "columns"), "a key is a file or a dict; a frame's key is load_dataset(frame).gold")
    return {word: _validate_predictions(predictions, []) for word, predictions in key.items()}


def _validate_predictions(predictions: RawPredictions, ids: Sequence[str]) -> dict[str, Weights]:
    try:
        return parse_predictions(predictions, ids)
    except InvalidPredictionError as error:
        raise InputError(str(error)) from None


def leaderboard(
    store: str | Path = "results",
    dataset: DatasetSelector | Sequence[DatasetSelector] | None = None,
    *,
    rows: str | Sequence[str] = (),
    supervision: str | Sequence[str] = (),
    rank_by: str | None = None,
    plugins: Plugins = (),
    output: str | Path | None = None,
    view: str | None = None,
    metrics: Sequence[str] | None = None,
    **layout: Any,
) -> Leaderboard:
    """Return the rows of `wsibench leaderboard --format json`, with each score also as a top-level key.

    Parameters
    ----------
    store
        The directory of the result store.
    dataset
        A dataset's name, its file's name, a checksum from its signature, a loaded dataset or a frame, or a list of
        those. The default is every dataset. With several or `test-suite`, each row also has its `overall` score.
    rows
        The labels of the rows to keep, in order. A row or a dataset is renamed by `"sigil as Ours"`.
    supervision
        Keep only the baselines and the rows of this kind: `corpus`, `pretrained`, `supervised`, `llm` or `undeclared`.
    rank_by
        The name of a score. The default is the dataset's primary metric, adjusted for chance.
    plugins
        Python files that add scores. They are required only for confidence intervals of a score that is not a mean.
    output
        An optional output file, whose extension determines the format. HTML is written as with `--publish`.
    view, metrics, **layout
        The content of `output`. They match the CLI flags of the same names: `view="options", width="column"`.

    Returns
    -------
    list of dict
        It also has `to_frame()`.
    """
    require(output or not (view or metrics or layout), "view, metrics and the layout apply only to an output file")
    require(view != "errors", "the view errors needs the dataset; use: wsibench leaderboard --view errors")
    plugins = list(plugins)
    names = _resolve_dataset_names(store, dataset)
    boards = _select_boards(store, names, rank_by, plugins, rows, supervision)
    if output:
        path = Path(output)
        format = resolve_output_format(path)
        view = resolve_view(view, format, has_selected_rows=bool(rows), datasets=names)
        write_rendered_output(
            path,
            render_output(
                boards, format, view, metrics, validate_layout(Layout(**layout), format, view, path), plugins
            ),
        )
    build_dicts = build_overview_dicts if is_overall_requested(names) else build_row_dicts
    return Leaderboard((row | flatten_row_dict(row) for row in build_dicts(boards, absolute_paths=True)), boards)


def compare(
    a: str,
    b: str,
    store: str | Path = "results",
    dataset: DatasetSelector | Sequence[DatasetSelector] | None = None,
    *,
    plugins: Plugins = (),
) -> Comparison:
    """Return the difference a − b in each score, with its confidence interval and p-value.

    Parameters
    ----------
    a, b
        Each is a row's label, or the name of an inducer that has one row.
    store, dataset, plugins
        As for `leaderboard`. Over several datasets, the only score is `overall`.

    Returns
    -------
    Comparison
        A dataclass with the fields of `wsibench compare --json`, and `to_frame()`.
    """
    names = _resolve_dataset_names(store, dataset)
    boards = _select_boards(store, names, None, plugins)
    return convert_to_subclass(compare_rows(boards, a, b, require_overall=is_overall_requested(names)), Comparison)


def export(
    label: str | None,
    dataset: Dataset | Frame,
    output: str | Path,
    store: str | Path = "results",
    *,
    seed: int | None = None,
) -> None:
    """Write the predictions of a stored run as a table, with each instance's context, gold label and other columns.

    Parameters
    ----------
    label
        A row's label, or the name of an inducer that has one row. With None, only the instances are written, without
        labels, for embedding them elsewhere.
    dataset
        The dataset of the run, as `load_dataset` returns it, or its frame. A store contains no text.
    output
        A .csv, .tsv, .xlsx, .jsonl or .parquet file, or a .zip submission to SemEval-2027.
    store
        The directory of the result store.
    seed
        The default is the row's lowest seed.
    """
    dataset = resolve_dataset(dataset)
    if label is None:
        export_instances(dataset, output, Language(dataset.language or "en"))
        return
    checksums = dataset.compute_checksum(), dataset.compute_text_checksum()
    board = find_board(filter_boards_by_data(load_boards(Store(store), None), *checksums), [label], scored=False)
    record = find_run_record(board, label, seed)
    export_predictions(record.plan, board.store.load_key(record, "scored"), dataset, output)


def remove(label: str, store: str | Path = "results", dataset: DatasetSelector | None = None) -> None:
    """Delete a row from the store, with all of its seeds, failures and previous versions.

    Parameters
    ----------
    label
        The row's full label.
    store, dataset
        As for `leaderboard`, with one dataset. It is required if several leaderboards have such a row.
    """
    remove_rows(Store(store), [label], None if dataset is None else _resolve_dataset_name(store, dataset), None)


def _resolve_dataset_name(store: str | Path, dataset: DatasetSelector) -> str:
    return dataset if isinstance(dataset, str) else find_dataset_selector(Store(store), resolve_dataset(dataset))


def _resolve_dataset_names(store: str | Path, dataset: DatasetSelector | Sequence[DatasetSelector] | None) -> list[str]:
    is_collection = isinstance(dataset, Sequence | Set) and not isinstance(dataset, str)
    selectors: Any = [] if dataset is None else dataset if is_collection else [dataset]
    return [_resolve_dataset_name(store, selector) for selector in selectors]


def _select_boards(
    store: str | Path,
    dataset_names: Sequence[str],
    rank_by: str | None,
    plugins: Plugins,
    rows: str | Sequence[str] = (),
    supervision: str | Sequence[str] = (),
) -> list[Board]:
    rows, supervision = ([value] if isinstance(value, str) else value or [] for value in (rows, supervision))
    return select_boards(
        Store(store),
        dataset_names,
        rows,
        supervision=supervision,
        rank_by=rank_by,
        plugins=lambda: load_registry(plugins).catalog,
    )
