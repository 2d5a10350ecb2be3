"""Search for an inducer's best options and conversion on dev sets, and write them as a preset."""

import argparse
import logging
import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from wsibench.cli.flags import is_hydra_override, parse_name_list
from wsibench.cli.hydra import worker
from wsibench.cli.hydra.job import JobResult
from wsibench.cli.hydra.job_cache import compose_job
from wsibench.cli.hydra.overrides import parse_override_value, parse_sweep_range
from wsibench.cli.hydra.trials import TrialRunner, compute_mean_objective, explain_failure
from wsibench.cli.settings import Job
from wsibench.errors import InputError, Unavailable, check_minimum, require
from wsibench.evaluation.execution import resolve_conversion
from wsibench.evaluation.objective import get_objective_metric
from wsibench.inducers.ranges import Range
from wsibench.io.escaping import escape_control_characters
from wsibench.io.redaction import is_secret_option, redact_for_log
from wsibench.metrics.scorer import WordMetricTable
from wsibench.registry import presets
from wsibench.registry.options import to_builtin
from wsibench.registry.presets import HeldOutGain, Preset, TuningSummary
from wsibench.store.repository import protect_store_inputs
from wsibench.tuning.dev_sets import DEV_POOLS, DevSet, check_dev_set, resolve_dev_sets, split_dev_words
from wsibench.tuning.gain import estimate_held_out_gain
from wsibench.tuning.search import TrialResult, run_search
from wsibench.tuning.space import Candidate, SearchSpace


def main(arguments: list[str]) -> int:
    args = _parse_arguments(arguments)
    ranges, dataset_options, overrides = _partition_overrides(args.overrides)
    hydra_overrides = [item for item in overrides if is_hydra_override(item)]
    base_job = compose_job([f"inducer={args.inducer}", *(item for item in overrides if item not in hydra_overrides)])
    require(not base_job.settings.name, "name= would give all trials one row. The preset takes the name of --output")
    output_path = _resolve_output_path(args.output, base_job)
    initial_candidate = _build_initial_candidate(base_job)
    fixed_keys = {argument.partition("=")[0] for argument in overrides}
    create_space = partial(
        SearchSpace, base_job.registry, base_job.choices["inducer"], initial_candidate, ranges, fixed_keys
    )
    create_space()  # Invalid ranges are rejected before anything runs.
    is_descriptive = args.metric and base_job.registry.catalog[args.metric].descriptive
    require(not is_descriptive, f"--metric: {args.metric} describes a key, so neither direction is better")
    trials = TrialRunner(base_job, hydra_overrides, args.metric)
    full_sets = resolve_dev_sets(args.dev, dataset_options, base_job.registry)
    search_sets, held_out_sets, word_count = _split_dev_sets(trials, initial_candidate, full_sets, args.words)

    with worker.keep_worker_running("wsibench.cli.hydra.job"):
        untuned_results = trials.run_initial_candidate(initial_candidate, search_sets)
        space = create_space(is_graded=trials.has_graded_predictions(untuned_results))
        evaluate = partial(trials.run_trials, dev_sets=search_sets)
        trial_results = run_search(space, evaluate, args.trials, args.parallel, base_job.settings.seed)
        successful_trials = [
            (trial.objective, trial.candidate) for trial in trial_results if trial.objective is not None
        ]
        if not successful_trials:
            raise Unavailable("every trial failed, so no preset was written")
        best_score, best_candidate = max(successful_trials, key=lambda pair: pair[0])
        held_out = (
            _evaluate_held_out(trials, initial_candidate, best_candidate, held_out_sets) if held_out_sets else None
        )

    corpora = (result.plan.corpus["name"] for result in untuned_results if result.plan and result.plan.corpus)
    tuning = TuningSummary(
        dev=tuple(item.title for item in full_sets),
        words=word_count,
        trials=args.trials,
        seed=base_job.settings.seed,
        corpus=", ".join(dict.fromkeys(corpora)),
        before=round(compute_mean_objective(untuned_results) or 0, 4),
        score=round(best_score, 4),
        held_out=held_out,
        metric=args.metric,
        ranges=space.format_ranges(),
    )
    preset = _build_preset(base_job, best_candidate, tuning, output_path)
    presets.write_preset(preset, output_path)
    print(
        "\n".join(
            escape_control_characters(redact_for_log(line))
            for line in _format_report(preset, tuning, output_path, trial_results, space.skips_conversions)
        )
    )
    return 0


def _parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("wsibench tune", description=__doc__)
    parser.add_argument("inducer", metavar="INDUCER")
    parser.add_argument(
        "overrides",
        nargs="*",
        help="a range, such as inducer.k=2,3,5 or 'inducer.rate=interval(0.1,1)', replaces the declared one, and a "
        "single value fixes an option. Other overrides are as in a run",
    )
    parser.add_argument(
        "--dev",
        type=parse_name_list,
        action="extend",
        required=True,
        metavar="NAME,NAME",
        help=f"dev sets, files, or a pool: {', '.join(DEV_POOLS)}",
    )
    parser.add_argument("--metric", default="", metavar="SCORE", help="default: each dev set's primary metric")
    parser.add_argument("--trials", type=int, default=40, metavar="N", help="default: 40")
    parser.add_argument("--words", type=int, metavar="N", help="how many words of each set to see; default: two thirds")
    parser.add_argument(
        "--parallel", type=int, default=1, metavar="N", help="how many trials the launcher gets at once"
    )
    parser.add_argument("--output", type=Path, metavar="PRESET", help="default: INDUCER_tuned.yaml")
    args = parser.parse_intermixed_args(arguments)
    check_minimum(1, args, "trials", "parallel", "words")
    return args


def _partition_overrides(overrides: Sequence[str]) -> tuple[dict[str, Range], dict[str, Any], list[str]]:
    """Return the ranges, the options of the dev sets, and the remaining overrides."""
    ranges, dataset_options, remaining_overrides = {}, dict[str, Any](), []
    for override in overrides:
        key, _, value = override.partition("=")
        group, *subkeys = key.split(".")
        require(key not in ("inducer", "dataset"), f"{override}: name the inducer first, and the datasets by --dev")
        if group == "dataset":
            options = dataset_options.setdefault(subkeys[0], {}) if subkeys[1:] else dataset_options
            options[subkeys[-1]] = parse_override_value(value)
        elif group in ("inducer", "convert") and (values := parse_sweep_range(value)):
            ranges[key] = values
        else:
            remaining_overrides.append(override)
    return ranges, dataset_options, remaining_overrides


def _resolve_output_path(requested_path: Path | None, base_job: Job) -> Path:
    """Return the path of the preset file, validated before the search starts."""
    path = (requested_path or Path(f"{base_job.choices['inducer'].removesuffix('_tuned')}_tuned")).expanduser()
    path = path if presets.is_preset_file(path) else path.with_name(f"{path.name}.yaml")
    existing_entry = base_job.registry.entries["inducer"].get(presets.get_preset_name(path))
    require(
        not existing_entry or existing_entry.file,
        f"--output: {presets.get_preset_name(path)} is the name of an inducer; choose another",
    )
    existing_parent = next(parent for parent in path.absolute().parents if parent.exists())
    require(
        existing_parent.is_dir() and os.access(existing_parent, os.W_OK) and not path.is_dir(),
        f"--output: cannot write {path}",
    )
    if path.exists():
        try:
            presets.read_preset(path)
        except InputError:
            raise InputError(f"--output: {path} exists and is not a preset, so it is not overwritten") from None
    protect_store_inputs(base_job.settings.store)
    presets.check_preset_output(path)
    return path


def _build_initial_candidate(base_job: Job) -> Candidate:
    """Return the initial candidate: the untuned inducer with the user's fixed options."""
    request = base_job.build_request()
    request.inducer.check()
    conversion = resolve_conversion(base_job.registry, request).conversion
    name = base_job.registry.get_instance_entry("convert", conversion).name
    return Candidate(
        base_job.get_changed_options("inducer"), name, {k: to_builtin(v) for k, v in vars(conversion).items()}
    )


def _split_dev_sets(
    trials: TrialRunner, initial_candidate: Candidate, full_sets: Sequence[DevSet], words_per_set: int | None
) -> tuple[list[DevSet], list[DevSet], int]:
    """Split each dev set by word. Return the search subsets, the held-out subsets and the search word count."""
    search_sets, held_out_sets, search_word_count = [], [], 0
    for dev_set in full_sets:
        dataset = trials.build_job(initial_candidate, dev_set).load_task().dataset
        check_dev_set(dataset, dev_set.title)
        search_words, held_out_words = split_dev_words(dataset.gold, words_per_set)
        search_sets.append(replace(dev_set, options={**dev_set.options, "only": search_words}))
        if held_out_words:
            held_out_sets.append(replace(dev_set, options={**dev_set.options, "only": held_out_words}))
        search_word_count += len(search_words)
    return search_sets, held_out_sets, search_word_count


def _evaluate_held_out(
    trials: TrialRunner, initial_candidate: Candidate, best_candidate: Candidate, held_out_sets: Sequence[DevSet]
) -> HeldOutGain | None:
    """Estimate the gain by running the untuned and the tuned inducer once each on the held-out words."""
    catalog = trials.base_job.registry.catalog

    def load_measurements(result: JobResult) -> WordMetricTable:
        scores = trials.load_record(result).result.scores
        assert scores
        return scores

    paired_scores = []
    for untuned_result, tuned_result in zip(
        *trials.run_candidates([initial_candidate, best_candidate], held_out_sets), strict=True
    ):
        if untuned_result.plan is None or compute_mean_objective([untuned_result, tuned_result]) is None:
            reason = explain_failure([untuned_result, tuned_result])
            logging.getLogger("wsibench").warning("a run on the held-out words failed: %s", reason)
            return None
        paired_scores.append(
            (
                get_objective_metric(catalog, untuned_result.plan, trials.metric),
                load_measurements(untuned_result),
                load_measurements(tuned_result),
            )
        )
    return estimate_held_out_gain(paired_scores)


def _build_preset(base_job: Job, best_candidate: Candidate, tuning: TuningSummary, output_path: Path) -> Preset:
    entry = base_job.registry.get_entry("inducer", base_job.choices["inducer"])
    inducer = base_job.registry.create_instance("inducer", base_job.choices["inducer"], best_candidate.options)
    options = {
        name: to_builtin(getattr(inducer, name))
        for name in {**entry.options, **best_candidate.options}
        if not is_secret_option(name)
    }
    options |= {
        name: os.path.relpath(value.expanduser(), output_path.parent)
        for name, value in options.items()
        if isinstance(value, Path)
    }
    used_plugins = {
        base_job.registry.get_entry("inducer", entry.name).plugin,
        base_job.registry.get_entry("convert", best_candidate.convert).plugin,
    }
    plugin_paths = sorted(
        os.path.relpath(plugin, output_path.parent) for plugin in used_plugins if Path(plugin).is_file()
    )
    convert = {"name": best_candidate.convert, **best_candidate.convert_options}
    return Preset(inducer=entry.name, options=options, convert=convert, plugins=plugin_paths, tuning=tuning)


def _format_report(
    preset: Preset, tuning: TuningSummary, output_path: Path, trials: Sequence[TrialResult], skips_conversions: bool
) -> list[str]:
    convert_options = dict(preset.convert)
    best_candidate = Candidate(preset.options, convert_options.pop("name"), convert_options)
    failures = [(number, trial) for number, trial in enumerate(trials, 1) if trial.objective is None]
    failure_suffix = f", of which {len(failures)} failed" if failures else ""
    lines = [
        f"Tuned {preset.inducer} on {', '.join(tuning.dev)} in {tuning.trials} trials{failure_suffix}.",
        *(f"Trial {number} failed: {trial.failure_reason}" for number, trial in failures),
        f"Best: {best_candidate.format_overrides()}",
        *(["Conversions were not searched, since the untuned inducer gives hard labels."] if skips_conversions else []),
        f"The objective is the mean of the dev sets' {tuning.metric or 'primary metrics'}, adjusted for chance.",
        f"On the {tuning.words} words that the search saw: {tuning.before:z.3f} before, {tuning.score:z.3f} after. "
        "The second value is optimistically biased.",
    ]
    if held_out := tuning.held_out:
        interval = (
            f" (95% interval {held_out.interval[0]:+z.3f} to {held_out.interval[1]:+z.3f})" if held_out.interval else ""
        )
        lines.append(
            f"On {held_out.words} held-out words: {held_out.before:z.3f} before, {held_out.after:z.3f} after, "
            f"a gain of {held_out.after - held_out.before:+z.3f}{interval}."
        )
    else:
        lines.append("There is no unbiased estimate of the gain, since no held-out word was scored.")
    return [*lines, f"Run it with: wsibench {shlex.quote(f'inducer={output_path}')} dataset=NAME"]
