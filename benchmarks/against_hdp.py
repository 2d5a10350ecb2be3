"""The sampler of `hdp` against the one in jhlau/hdp-wsi, on the same documents. Compilation is not timed."""

import os
import time
from itertools import pairwise

import numpy as np

import wsibench
from peers import find_peer_file, pin_to_one_core, time_call, time_command
from wsibench.evaluation.contexts import locate_targets
from wsibench_hdp import Hdp
from wsibench_hdp.franchise import Priors, find_most_probable_state


def _write_documents(documents, path):
    """Write the documents that have a feature in the LDA-C format, as hdp-wsi does."""
    with path.open("w") as stream:
        for start, stop in pairwise(documents.bounds):
            features, counts = np.unique(documents.tokens[start:stop], return_counts=True)
            if len(features):
                print(len(features), *(f"{f}:{n}" for f, n in zip(features, counts, strict=True)), file=stream)


def _run_peer_sampler(peer, documents, inducer, directory):
    """Return the original's wall time and CPU time, and the number of topics in its most probable state."""
    _write_documents(documents, directory / "data")
    command = [
        find_peer_file(peer, "hdp"),
        "--algorithm",
        "train",
        "--data",
        directory / "data",
        "--directory",
        directory,
    ]
    command += ["--max_iter", inducer.sweeps, "--save_lag", -1, "--random_seed", 1]
    command += ["--gamma_b", inducer.gamma, "--alpha_b", inducer.alpha, "--eta", inducer.eta]
    before = os.times()
    wall_seconds = time_command(command)
    after = os.times()
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return wall_seconds, cpu_seconds, len((directory / "mode-topics.dat").read_text().splitlines())


def _run_wsibench_sampler(documents, inducer):
    """Return the wall time, CPU time and topic count of wsibench's sampler."""
    priors, rng = Priors(inducer.gamma, inducer.alpha, inducer.eta), np.random.default_rng(1)
    arguments = documents.tokens, documents.bounds, len(documents.names), priors
    find_most_probable_state(*arguments, 1, rng)
    start = time.process_time()
    (_, tables), wall_seconds = time_call(find_most_probable_state, *arguments, inducer.sweeps, rng)
    return wall_seconds, time.process_time() - start, np.count_nonzero(tables)


def benchmark_sampler(args, directory):
    corpus, inducer = wsibench.load_corpus("enwiki40m", files=args.files), Hdp()
    words = locate_targets(wsibench.load_dataset("semeval2013"), corpus.language, 0, corpus)
    peer_results, wsibench_results = [], []
    with pin_to_one_core():
        for word in words[:: max(len(words) // args.words, 1)][: args.words]:
            documents = inducer.build_documents(word)
            peer_results.append(_run_peer_sampler(args.peer, documents, inducer, directory))
            wsibench_results.append(_run_wsibench_sampler(documents, inducer))
            print(f"{word.name}: {len(documents.tokens):,} tokens, {len(documents.names):,} features", flush=True)
    for name, results in (("hdp-wsi", peer_results), ("ours", wsibench_results)):
        wall_seconds, cpu_seconds, topics = np.sum(results, axis=0)
        print(
            f"{name}: {wall_seconds:.1f} s, {cpu_seconds:.1f} s of CPU time, {topics / len(results):.1f} topics a word"
        )
    return np.sum(peer_results, axis=0)[0] / np.sum(wsibench_results, axis=0)[0]
