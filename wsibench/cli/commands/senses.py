"""Induce the senses of words in a corpus or a dataset. Show them, export each occurrence, or save them for `tag`."""

import argparse
import re
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from wsibench.cli.flags import has_override, is_hydra_override, parse_name_list
from wsibench.cli.hydra.job_cache import compose_job
from wsibench.cli.senses_arguments import add_output_arguments
from wsibench.cli.senses_job import SensesInputs
from wsibench.cli.senses_view import print_sense_report
from wsibench.errors import require
from wsibench.senses.learning import DEFAULT_SEED_COUNT, MAX_DETAILED_WORDS, LearningPlan, induce_and_report
from wsibench.senses.word_list import read_words
from wsibench.store.repository import protect_store_inputs

_OVERRIDE_PATTERN = re.compile(r"[+~]*[\w./]+=")
_WORD_LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".xlsx")


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("wsibench senses", description=__doc__)
    parser.add_argument(
        "items",
        nargs="*",
        metavar="WORD or OVERRIDE",
        help="lemmas such as bank.n or serve.v, and overrides such as inducer=sigil_plus corpus=enwiki40m; "
        "with dataset= and no word, all of its words are taken",
    )
    parser.add_argument("--words", action="append", default=[], metavar="FILE", help="a file with a word on each line")
    add_output_arguments(parser, "the file of words")
    parser.add_argument("--save", metavar="DIR", help="save the senses in this directory, for `wsibench tag`")
    parser.add_argument("--contexts", type=int, default=500, help="how many to learn from in a corpus (default 500)")
    parser.add_argument(
        "--seeds",
        type=int,
        help=f"how many seeds to compare (default {DEFAULT_SEED_COUNT} for up to {MAX_DETAILED_WORDS} "
        "unlabelled words, and otherwise 1)",
    )
    parser.add_argument("--against", default="", metavar="A,B", help="other inducers whose agreement is reported")
    return parser


def main(arguments: list[str]) -> int:
    args = _build_parser().parse_intermixed_args(arguments)
    overrides = [item for item in args.items if _OVERRIDE_PATTERN.match(item)]
    word_arguments = [item for item in args.items if item not in overrides]
    word_list_files = [*args.words, *(item for item in word_arguments if item.lower().endswith(_WORD_LIST_SUFFIXES))]
    paths = [Path(name).expanduser() for name in word_list_files]
    words = [word for word in word_arguments if word not in word_list_files]
    words += [word for path in paths for word in read_words(path, args.encoding)]
    require(all(map(str.strip, words)), "a word cannot be empty")
    has_dataset = has_override(overrides, "dataset")
    require(words or has_dataset, "name a word, as in `wsibench senses bank.n`, or a file of words with --words FILE")

    hydra_overrides = [item for item in overrides if is_hydra_override(item)]
    job = compose_job([item for item in overrides if item not in hydra_overrides])
    is_sharded = job.settings.shards > 1
    require(is_sharded or not hydra_overrides, "a launcher runs only shards, so set their number, as in shards=8")
    job.apply_limits()
    protect_store_inputs(job.settings.store)
    with redirect_stdout(sys.stderr):  # Keep plugin output out of the report on stdout.
        inducer = job.create_component("inducer")
        inputs = SensesInputs(job, words, has_dataset, args.contexts, parse_name_list(args.against))
        comparison_inducers, occurrence_source = inputs.create_comparison_inducers(), inputs.open_source()
        report = induce_and_report(
            occurrence_source,
            words or list(job.load_task().dataset.words),
            inducer,
            job.choices["inducer"],
            seed=job.settings.seed,
            seeds=args.seeds,
            against=comparison_inducers,
            output=args.output,
            save=args.save,
            label_words=partial(inputs.label_in_shards, hydra_overrides) if is_sharded else LearningPlan.label_words,
        )
    print_sense_report(report)
    return 0
