"""Label a corpus or a table with the senses that `wsibench senses --save DIR` saved."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from wsibench.cli.flags import has_override
from wsibench.cli.hydra.job_cache import compose_job
from wsibench.cli.senses_arguments import add_output_arguments
from wsibench.cli.senses_view import print_sense_report
from wsibench.errors import require
from wsibench.senses.saved_senses import SavedSenses
from wsibench.senses.storage.dependencies import DependencyResolver, open_corpus_source
from wsibench.senses.storage.manifest import read_manifest
from wsibench.store.repository import protect_store_inputs
from wsibench.text.language import Language


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wsibench tag", description=__doc__)
    parser.add_argument("directory", metavar="DIR", help="the directory of saved senses")
    parser.add_argument(
        "overrides",
        nargs="*",
        help="the text to label, as in corpus=file corpus.path=texts/ or dataset=file dataset.path=uses.csv; "
        "inducer.model=PATH is the current path of a model that the senses need",
    )
    add_output_arguments(parser, "names.csv in that directory")
    parser.add_argument("--learnt-from", metavar="PATH", help="the current path of the corpus that the senses need")
    args = parser.parse_intermixed_args(arguments)

    senses_directory = Path(args.directory).expanduser()
    manifest = read_manifest(senses_directory)
    inducer_overrides = [override for override in args.overrides if override.startswith("inducer.")]
    locations = {
        key.removeprefix("inducer."): value for key, _, value in (item.partition("=") for item in inducer_overrides)
    }
    overrides = [override for override in args.overrides if override not in inducer_overrides]
    require(not has_override(overrides, "inducer"), "saved senses keep their own inducer, so omit inducer=")
    has_dataset = has_override(overrides, "dataset")
    require(
        has_dataset != has_override(overrides, "corpus"),
        "name one text to label: either corpus=file corpus.path=texts/ or dataset=file dataset.path=uses.csv",
    )
    job = compose_job([f"language='{manifest.language}'", f"tokenized={manifest.tokenized}", *overrides])
    job.apply_limits()
    protect_store_inputs(job.settings.store)
    with redirect_stdout(sys.stderr):  # Keep plugin output out of the report on stdout.
        saved_senses = SavedSenses(
            DependencyResolver(senses_directory, manifest, job.registry, None, args.learnt_from, locations),
            args.encoding,
        )
        language = Language(job.settings.language or "en", job.settings.tokenized)
        if has_dataset:
            report = saved_senses.tag(job.load_task().dataset, args.output, language=language)
        else:
            report = saved_senses.tag(open_corpus_source(job.create_component("corpus"), language), args.output)
    print_sense_report(report)
    return 0
