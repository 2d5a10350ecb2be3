"""Print the text of `wsibench --help`."""

import textwrap

from wsibench.cli.plugin_arguments import extract_plugin_files
from wsibench.registry.loading import load_registry
from wsibench.registry.registry import BASE_CLASSES

_HELP_TEMPLATE = """\
wsibench compares word sense induction systems as SemEval does.

Run inducers. The arguments are Hydra overrides; -m sweeps over values, and a table follows.
  wsibench -m inducer=sigil,aiku,schutze                      the built-in demo, with no download
  wsibench -m inducer=sigil,aiku,schutze dataset=semeval2013 seed=0,1,2
  wsibench inducer=sigil dataset=test-suite                   the standard test sets, with an overall score
  wsibench -m inducer=sigil inducer.k=2,3,5,10 dataset=coarsewsd20
  wsibench inducer=aiku dataset=file dataset.path=uses.csv corpus=file corpus.path=texts/
  wsibench plugins=[my_inducer.py] inducer=mine

{choices}
  experiment=  aiku, neill, schutze
  Others: seed=0 store=results name=ROW language=CODE tokenized=false protocol=default
          mapping=true chance=[SCORE] entrants=false force=false threads=N memory=1GB plugins=[FILE]
          source_url=URL dev_sets=[NAME] shards=N hydra/launcher=joblib|submitit_slurm
  --verbose prints every column and note.

Commands. Each takes --help.
  wsibench score GOLD.key SYSTEM.key    score one key against another, or a directory of submissions
  wsibench score gold.zip system.zip    the same, for the archives of SemEval-2027
  wsibench leaderboard                  print the store's results, or write a paper's tables and figures
  wsibench compare A B                  test the difference between two rows, on one dataset or over several
  wsibench export ROW --output FILE     write a stored run's predictions beside their contexts
  wsibench export --output FILE dataset=NAME    write the instances, for embedding them elsewhere
  wsibench tune INDUCER --dev dev-pool  search for the best options, and write them as a preset
  wsibench remove ROW                   delete a row from the store
  wsibench rescore [overrides]          add chance levels or new scores from the stored predictions
  wsibench verify [--rerun N]           recompute the stored scores, and rerun N words of each row
  wsibench senses WORD... [overrides]   show, export (--output) or save (--save) the senses of words
  wsibench tag DIR [overrides]          label a corpus or a table with saved senses
  wsibench list [NAME]                  show what is installed, or the options of one thing
  wsibench check INDUCER                run the conformance tests
  wsibench cache [clear]                show or clear the cache
  wsibench install-kenlm                build KenLM, which the inducer aiku needs
  wsibench --version

WSIBENCH_CACHE moves the cache. WSIBENCH_MIRROR names a directory or URL to download from."""


def main(arguments: list[str]) -> int:
    entries = load_registry(extract_plugin_files(arguments)).entries
    lines = (
        textwrap.fill(", ".join(entries[kind]), 100, initial_indent=f"  {kind}=".ljust(15), subsequent_indent=" " * 15)
        for kind in BASE_CLASSES
    )
    print(_HELP_TEMPLATE.format(choices="\n".join(lines)))
    return 0
