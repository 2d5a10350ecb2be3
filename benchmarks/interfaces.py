"""Time the user-facing commands and functions on generated input, at a typical size and at ten times that size.

python benchmarks/interfaces.py [GROUP ...], where a group is commands, readers, inducers, senses, scores, boards
or vectors.
"""

import csv
import json
import os
import shutil
import sys
import tempfile
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import pyarrow.csv
import pyarrow.parquet

import wsibench
from peers import time_call, time_command
from wsibench.metrics.catalog import BUILT_IN_METRICS
from wsibench.store.repository import Store
from wsibench.toolkit import select_content_words


def make_command(*arguments):
    return partial(time_command, [sys.executable, "-m", "wsibench", *arguments])


def generate_keys(word_count, instance_count):
    rng = np.random.default_rng(0)

    def generate_key(sense_count, label_count):
        def generate_labels():
            return {str(label): rng.random() for label in rng.integers(sense_count, size=label_count)}

        return {f"w{word}.n": {str(n): generate_labels() for n in range(instance_count)} for word in range(word_count)}

    return generate_key(8, 1), generate_key(20, 5)


def iter_instances(instance_count):
    """Yield contexts of the demo corpus's 50 most frequent content words."""
    corpus, rng = wsibench.load_corpus("demo"), np.random.default_rng(0)
    for word_id in select_content_words(corpus)[:50]:
        positions = rng.choice(corpus.positions(np.array([word_id])), instance_count // 50)
        for context in corpus.contexts(np.stack([positions, positions + 1], 1)):
            yield corpus.vocabulary[word_id], str(rng.integers(4)), context.text


def iter_commands(scale):
    for name, key in zip(("gold", "system"), generate_keys(50 * scale, 100), strict=True):
        wsibench.write_key(key, name)
    yield "score", make_command("score", "gold", "system")
    Path(submissions := f"submissions{scale}").mkdir()
    for index in range(10):
        shutil.copy("system", f"{submissions}/team{index}.key")
    yield "score, ten submissions", make_command("score", "gold", submissions)
    yield (
        "tune sigil",
        make_command("tune", "sigil", "--dev", "demo", "--trials", 5 * scale, f"--output=tuned{scale}.yaml"),
    )
    if scale == 1:
        sweep = make_command("-m", "inducer=sigil,aiku,schutze")
        yield "the demo, with an empty cache", sweep
        yield "the demo, already in the store", sweep
        for command_line in ("--version", "--help", "list", "cache", "senses bank.n", "check sigil"):
            yield command_line, make_command(*command_line.split())


def iter_readers(scale):
    rows = [("word", "sense", "context"), *iter_instances(5000 * scale)]
    for name, delimiter in (("a.csv", ","), ("a.tsv", "\t")):
        with Path(name).open("w", newline="") as stream:
            csv.writer(stream, delimiter=delimiter).writerows(rows)
    Path("a.jsonl").write_text("\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]))
    sheet = (workbook := openpyxl.Workbook(write_only=True)).create_sheet()
    for row in rows:
        sheet.append(row)
    workbook.save("a.xlsx")
    item = '<lexelt item="{}"><instance><answer senseid="{}"/><context>{}</context></instance></lexelt>\n'
    Path("a.xml").write_text("".join(item.format(*row) for row in rows[1:]))
    pyarrow.parquet.write_table(pyarrow.csv.read_csv("a.csv"), "a.parquet")
    for name in ("a.csv", "a.tsv", "a.jsonl", "a.xlsx", "a.xml", "a.parquet"):
        yield f"dataset {name[2:]}", partial(wsibench.load_dataset, "file", path=name)


def iter_inducers(scale):
    dataset, corpus = wsibench.Dataset(corpus="demo"), wsibench.load_corpus("demo")
    for word, _, text in iter_instances(5000 * scale):
        dataset.add(word, text)
    names = "random", "sigil", "sigil_plus", "schutze", "schutze_chi2", "aiku", "graph", "hdp"
    timed_inducers = {name: name for name in names}
    if find_spec("transformers"):  # the default model would take half an hour
        timed_inducers["mlm"] = wsibench.load_inducer("mlm", model="distilbert/distilbert-base-uncased")
    for name, inducer in timed_inducers.items():
        learnt_senses = wsibench.learn("bank.n", inducer, corpus)  # which also loads the compiled loops
        yield f"run {name}", partial(wsibench.run, inducer, dataset, store=f"inducers{scale}")
        yield f"label {name}", partial(learnt_senses.label, [f"We left the bank {n} times" for n in range(100 * scale)])


def iter_senses(scale):
    """The corpus is the dataset's texts, in two groups. Each of its 50 words has on the order of 100 occurrences."""
    rows, corpus = list(iter_instances(5000 * scale)), ["corpus=file", f"corpus.path=texts{scale}", "corpus.group=file"]
    Path(f"texts{scale}").mkdir()
    for half in (0, 1):
        Path(f"texts{scale}/{half}.txt").write_text("\n".join(text for _, _, text in rows[half::2]))
    with Path("uses.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("word", "sense", "context"), *rows])
    words, dataset = list(dict.fromkeys(word for word, _, _ in rows)), ["dataset=file", "dataset.path=uses.csv"]
    make_senses_command = partial(make_command, "senses", *words, *corpus)
    make_command("senses", words[0], *corpus, "inducer=sigil_plus")()  # which indexes the corpus

    for name in ("sigil_plus", "sigil", "schutze", "aiku", "graph", "hdp"):
        yield (
            f"senses {name} --save",
            make_senses_command(f"inducer={name}", f"--save={name}{scale}", "--output=out.csv"),
        )
        yield f"tag {name}", make_command("tag", f"{name}{scale}", *corpus, "--output=out.csv")
    for suffix in ("xlsx", "jsonl", "parquet", "html"):
        yield f"tag sigil_plus, {suffix}", make_command("tag", f"sigil_plus{scale}", *corpus, f"--output=out.{suffix}")
    yield "tag sigil_plus, a table", make_command("tag", f"sigil_plus{scale}", *dataset, "--output=out.csv")
    store = f"runs{scale}"
    make_command("inducer=random", *dataset, f"store={store}")()
    yield "export", make_command("export", "random", *dataset, "--store", store, "--output=out.csv")
    yield "--view errors", make_command("leaderboard", "--view=errors", "--rows=random", *dataset, "--store", store)
    yield "rescore", make_command("rescore", *dataset, f"store={store}")


def iter_scores(scale):
    many_word_keys, single_word_keys = generate_keys(50 * scale, 100), generate_keys(1, 2000 * scale)
    wsibench.score_labels([0, 1], [0, 1])
    yield "all scores, words of 100 instances", partial(wsibench.score, *many_word_keys)
    yield (
        "all but fuzzy B3, one word",
        partial(wsibench.score, *single_word_keys, set(BUILT_IN_METRICS) - {"fuzzy_bcubed", "fuzzy_avg"}),
    )
    yield "fuzzy B-cubed, one word", partial(wsibench.score, *single_word_keys, ["fuzzy_bcubed"])
    yield "score_labels", partial(wsibench.score_labels, *np.random.default_rng(0).integers(9, size=(2, 2000 * scale)))


def iter_boards(scale):
    dataset, store = wsibench.Dataset(), Store(f"store{scale}")
    for word, sense, text in iter_instances(1000):
        dataset.add(word, text, sense)
    records = [wsibench.run("random", dataset, seed=seed, store=store.root).record for seed in range(5)]
    for index in range(100 * scale):
        record, k = records[index % 4], index // 5
        inducer = replace(record.plan.inducer, options={"k": 6 + k})
        plan = replace(record.plan, label=f"random k={6 + k}", inducer=inducer, seed=index % 5)
        store.save(replace(record, plan=plan))
    for format in ("table", "md", "csv", "latex", "json", "html"):
        yield f"leaderboard {format}", make_command("leaderboard", "--store", store.root, "--format", format)
    for output in ("figure.pdf", "refs.bib"):
        yield f"leaderboard {output}", make_command("leaderboard", "--store", store.root, "--output", output)
    for view in ("paper", "options"):
        yield f"leaderboard --view {view}", make_command("leaderboard", "--store", store.root, "--view", view)
    yield "compare", make_command("compare", "random", "singletons", "--store", store.root)
    yield "remove", make_command("remove", "random k=6", "--store", store.root)


def iter_vectors(scale):
    """Follow a user's own vectors from the export of two datasets to a verified leaderboard."""
    store, rng = f"vectors{scale}", np.random.default_rng(0)
    for name in ("a", "b"):
        with Path(f"{name}.csv").open("w", newline="") as stream:
            rows = [(word, sense, f"{text} {name}") for word, sense, text in iter_instances(5000 * scale)]
            csv.writer(stream).writerows([("word", "sense", "context"), *rows])
        dataset = ["dataset=file", f"dataset.path={name}.csv"]
        yield f"export instances, {name}", make_command("export", f"--output={name}.parquet", *dataset)
        table = pyarrow.parquet.read_table(f"{name}.parquet").to_pydict()
        np.savez(name, ids=table["id"], words=table["word"], vectors=rng.normal(size=(len(rows), 768)).astype("f4"))
        run = partial(make_command, "inducer=embedding", f"inducer.vectors={name}.npz", "name=mine", *dataset)
        yield f"embedding, {name}", run(f"store={store}")
    yield "embedding, 4 shards", run(f"store={store}", "shards=4", "force=true")
    yield "compare over two datasets", make_command("compare", "mine", "random", "--store", store)
    yield "overview", make_command("leaderboard", "--view=overview", "--store", store)
    yield "verify", make_command("verify", "--store", store, *dataset)
    yield "run on a frame", lambda: wsibench.run("random", pandas.read_csv("b.csv")).to_frame()


if __name__ == "__main__":
    groups = [
        group
        for group in (iter_commands, iter_readers, iter_inducers, iter_senses, iter_scores, iter_boards, iter_vectors)
        if group.__name__.removeprefix("iter_") in sys.argv[1:] or not sys.argv[1:]
    ]
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ["WSIBENCH_CACHE"] = "cache"
        for group in groups:
            seconds = {}
            for scale in (1, 10):
                for name, operation in group(scale):
                    seconds.setdefault(name, []).append(time_call(operation)[1])
            for name, times in seconds.items():
                print(f"{name:36}", *(f"{time:7.2f}" for time in times), flush=True)
