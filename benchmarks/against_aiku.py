"""AI-KU's steps against lmplz, fastsubs, scode and wkmeans. Compilation is not timed."""

import os
import subprocess
import time
from collections import Counter
from functools import partial
from itertools import islice

import numpy as np

import wsibench
from peers import find_peer_file, pin_to_one_core, time_call, time_command
from wsibench.compute import memory_limit
from wsibench.evaluation.contexts import locate_targets
from wsibench.io.redaction import get_cache_directory
from wsibench.toolkit import PAD, cached_in_parts, get_thread_count
from wsibench_aiku import arpa, kneser_ney, models, scode
from wsibench_aiku.substitutes import Substitutes
from wsibench_aiku.text import EncodedCorpus

PRUNE_THRESHOLDS = [0, 0, 1]
SCODE_ARGUMENTS = ["-i", 50, "-t", 0.001, "-d", 25, "-z", 0.166, "-p", 50, "-u", 0.2]


def _load_corpus(args):
    wsibench.run("aiku")
    if args.corpus:
        corpus = wsibench.load_corpus("file", path=args.corpus)
    else:
        corpus = wsibench.load_corpus("enwiki40m", files=args.files)
    corpus.open()
    return corpus


def _run_lmplz(args, corpus, directory):
    """Return lmplz's model and its time, with the same tokens and memory limit as wsibench."""
    text = EncodedCorpus.from_corpus(corpus, 20, 1000, False)
    token_strings = np.array(["", "", "\n", *(f"{word} " for word in text.words[3:])], object)
    with (directory / "text").open("w", encoding="utf-8") as stream:
        for start in range(0, len(corpus.sentences), 50_000):
            stream.write("".join(token_strings[text.build_ngram_rows(slice(start, start + 50_000), 2)[:, 1]].tolist()))
    memory = f"{memory_limit.get_memory_limit()}b"
    command = [
        find_peer_file(args.peer, "lmplz"),
        "-o",
        4,
        "-S",
        memory,
        "-T",
        directory,
        "--discount_fallback",
        "--prune",
        *PRUNE_THRESHOLDS,
    ]
    return directory / "theirs.arpa", time_command(command, directory / "text", directory / "theirs.arpa")


def _compare_with_arpa(model, path):
    """Return the number of n-grams in an ARPA file, and the maximum difference from the log10 weights of `model`."""
    words, orders = arpa.read_arpa(path)
    word_ids, max_difference = np.array([model.word_to_id[word] for word in words], np.int32), 0
    sizes = dict(zip(map(sum, model.tables.shapes), np.diff(model.tables.offsets), strict=True))
    assert [len(grams.tokens) for grams in orders] == [len(model.words), *sizes.values()]
    for grams in orders:
        # Every n-gram of a small model is compared, and an evenly spaced sample of a large one.
        sample = slice(None, None, len(grams.tokens) // 6_000_000 + 1)
        _, probability, backoff = model.tables.get_weights(word_ids[grams.tokens[sample]])
        max_difference = max(
            max_difference,
            *abs(np.array([probability - grams.probability[sample], backoff - grams.backoff[sample]])).max(1),
        )
    return sum(len(grams.tokens) for grams in orders), max_difference


def benchmark_language_model(args, directory):
    """Time the model alone, which is what lmplz builds, and then the model together with its search index."""
    corpus = _load_corpus(args)
    peer_model_path, peer_seconds = _run_lmplz(args, corpus, directory)
    os.environ["WSIBENCH_CACHE"] = str(directory / "cache")

    def estimate_model(build_context):
        kneser_ney.estimate_model(
            EncodedCorpus.from_corpus(corpus, 20, 1000, False), 4, PRUNE_THRESHOLDS, build_context
        )

    _, wsibench_seconds = time_call(cached_in_parts, "trial", corpus.key, estimate_model)
    finder, seconds_with_index = time_call(_create_substitute_finder, corpus)
    ngram_count, difference = _compare_with_arpa(finder.model, peer_model_path)
    print(
        f"{len(corpus):,} tokens, {ngram_count:,} n-grams, {get_thread_count()} cores, "
        f"{memory_limit.get_memory_limit() / 1e9:g} GB"
    )
    print(f"largest difference of a log10 weight: {difference:.1e}")
    print(
        f"lmplz {peer_seconds:.1f} s; ours {wsibench_seconds:.1f} s, "
        f"or {seconds_with_index:.1f} s with the search index"
    )
    return peer_seconds / wsibench_seconds


def _create_substitute_finder(corpus):
    model = models.CorpusModel(corpus, 4, PRUNE_THRESHOLDS, 20, 1000, False)
    model.open(3)
    return Substitutes(model, 3, 100)


def _iter_fastsubs_lines(model, windows):
    """Yield the windows in the form that fastsubs -t reads. It adds the boundary tokens itself."""
    for index, window in enumerate(windows.reshape(-1, 2, 3).tolist()):
        left, right = ([model.words[n] for n in side if n not in (PAD, 1, 2)] for side in window)
        yield f"w\t{index}\t{len(left)}\t{' '.join([*left, 'the', *right])}\n"


def _run_fastsubs(args, model_path, source, target):
    """Return the seconds that fastsubs takes to load and to search, measured by the times of its stderr messages."""
    command = [find_peer_file(args.peer, "fastsubs-omp"), "-n", "100", "-m", "1", "-t", model_path]
    with source.open("rb") as input_stream, target.open("wb") as output_stream:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=input_stream, stdout=output_stream, stderr=subprocess.PIPE) as process:
            load_end, search_end = (time.perf_counter() for line in process.stderr if b"sentence structs" in line)
    return load_end - start, search_end - load_end


def benchmark_substitutes(args, directory):
    corpus = _load_corpus(args)
    finder, rng = _create_substitute_finder(corpus), np.random.default_rng(0)
    words = locate_targets(wsibench.load_dataset("semeval2013"), corpus.language, 0, corpus)
    all_windows = np.vstack([finder.encode_corpus_windows(word, word.occurrences(20_000)) for word in words])
    windows, model = rng.permutation(all_windows)[: args.contexts], finder.model
    (directory / "contexts").write_text("".join(_iter_fastsubs_lines(model, windows)), encoding="utf-8")
    model_path, _ = _run_lmplz(args, corpus, directory)
    with pin_to_one_core():
        load_seconds, peer_seconds = _run_fastsubs(args, model_path, directory / "contexts", directory / "found")
        model.find_substitutes(all_windows[::50], 100)  # to page the index in, as fastsubs has by then
        (top_substitutes, _), wsibench_seconds = time_call(model.find_substitutes, windows, 100)
    output_lines = (directory / "found").read_text(encoding="utf-8").splitlines()[1::2]  # each follows its input line
    overlap_counts = [
        len(set(line.split()[::2]) & {model.words[n] for n in substitute_ids})
        for line, substitute_ids in zip(output_lines, top_substitutes, strict=True)
    ]
    print(f"{len(windows):,} contexts, {len(model.words):,} words; {np.mean(overlap_counts):.1f} of the top 100 agree")
    milliseconds_factor = 1000 / len(windows)
    print(
        f"fastsubs {peer_seconds * milliseconds_factor:.2f} ms a context, "
        f"after {load_seconds:.0f} s of loading; ours {wsibench_seconds * milliseconds_factor:.3f} ms"
    )
    return peer_seconds / wsibench_seconds


def _read_vectors(path):
    rows = (line.split() for line in path.read_text(encoding="utf-8").splitlines())
    return {row[0]: np.array(row[1:], float) for row in rows}


def benchmark_embedding(args, directory):
    corpus = _load_corpus(args)
    finder, rng = _create_substitute_finder(corpus), np.random.default_rng(0)
    words = locate_targets(wsibench.load_dataset("semeval2013"), corpus.language, 0, corpus)
    word = max(words, key=lambda word: len(word.occurrences()))
    samples = scode.draw_substitutes(
        *finder.compute_vectors(finder.encode_corpus_windows(word, word.occurrences(20_000))), 100, rng
    )
    samples = np.unique(samples, return_inverse=True)[1]
    (directory / "pairs").write_text("".join(f"{i}\t{y}\n" for i, row in enumerate(samples.tolist()) for y in row))

    def compute_log_likelihood(x, y):
        """The log-likelihood of a pair, up to a constant: -|u - v|² - log Z, with Z from shuffled pairs."""
        shuffled = np.random.default_rng(0).permutation(samples.ravel()).reshape(samples.shape)
        observed_distances, shuffled_distances = (
            ((x[:, None] - y[pairs]) ** 2).sum(-1) for pairs in (samples, shuffled)
        )
        return -observed_distances.mean() - np.log(np.exp(-shuffled_distances).mean())

    with pin_to_one_core():
        peer_seconds = time_command(
            [find_peer_file(args.peer, "scode"), *SCODE_ARGUMENTS], directory / "pairs", directory / "vectors"
        )
        embeddings, wsibench_seconds = time_call(scode.embed, samples, rng)
        peer_vectors = _read_vectors(directory / "vectors")
        peer_log_likelihood = compute_log_likelihood(
            *(np.float32([peer_vectors[f"{side}:{n}"][1:] for n in range(len(embeddings[side]))]) for side in (0, 1))
        )
        print(f"{samples.size:,} pairs; scode {peer_seconds:.1f} s, to a log-likelihood of {peer_log_likelihood:.4f}")
        print(f"ours by the stopping rule: {wsibench_seconds:.2f} s, to {compute_log_likelihood(*embeddings):.4f}")
        for passes in range(4, 13):
            if compute_log_likelihood(*embeddings) >= peer_log_likelihood - 0.001:
                break
            embeddings, wsibench_seconds = time_call(
                partial(scode.embed, tolerance=-1, passes=passes), samples, np.random.default_rng(0)
            )
    print(
        f"ours, with more passes if that fell short by over 0.001: {wsibench_seconds:.2f} s, "
        f"to {compute_log_likelihood(*embeddings):.4f}"
    )
    return peer_seconds / wsibench_seconds


def _run_peer_pipeline(args, lines, word, directory):
    """Return the original tools' predictions for `word`, and the seconds spent in wordsub, scode and wkmeans."""
    (directory / "subs").write_text("".join(lines), encoding="utf-8")
    seconds = time_command([find_peer_file(args.peer, "wordsub-n"), "-n", 100], directory / "subs", directory / "pairs")
    seconds += time_command(
        [find_peer_file(args.peer, "scode"), *SCODE_ARGUMENTS], directory / "pairs", directory / "vectors"
    )
    rows = (directory / "vectors").read_text(encoding="utf-8").splitlines(keepends=True)
    (directory / "points").write_text("".join(row[2:] for row in rows if row.startswith("1:")), encoding="utf-8")
    kmeans = [find_peer_file(args.peer, "wkmeans"), "-k", 22, "-r", args.restarts, "-l", "-w"]
    seconds += time_command(kmeans, directory / "points", directory / "clusters")
    cluster_by_substitute = dict(map(str.split, (directory / "clusters").read_text(encoding="utf-8").splitlines()))
    pairs = (directory / "pairs").read_text(encoding="utf-8").split("\n", 100 * len(word.contexts))[:-1]
    draws = np.reshape([cluster_by_substitute[pair.split()[1]] for pair in pairs], (-1, 100)).tolist()
    return {context.id: Counter(row) for context, row in zip(word.contexts, draws, strict=True)}, seconds


def benchmark_pipeline(args, directory):
    """Time the whole system on all 50 words. With fewer `--words`, the tools' time is scaled up from those."""
    corpus, dataset = _load_corpus(args), wsibench.load_dataset("semeval2013")
    words = locate_targets(dataset, corpus.language, 0, corpus)
    context_count = sum(len(word.contexts) + len(word.occurrences(20_000)) for word in words)
    words = words[:: max(50 // args.words, 1)][: args.words]
    # A cache that contains only the tokenised corpus.
    (directory / "cache").mkdir()
    (directory / "cache" / "corpus").symlink_to(get_cache_directory().absolute() / "corpus")
    os.environ["WSIBENCH_CACHE"] = str(directory / "cache")
    with pin_to_one_core():
        run, wsibench_seconds = time_call(
            wsibench.run, wsibench.load_inducer("aiku", restarts=args.restarts), dataset, corpus
        )
        finder = _create_substitute_finder(corpus)
        windows = [
            np.vstack(
                [
                    finder.encode_instance_windows(w.target.forms, w.contexts),
                    finder.encode_corpus_windows(w, w.occurrences(20_000)),
                ]
            )
            for w in words
        ]
        (directory / "contexts").write_text(
            "".join(_iter_fastsubs_lines(finder.model, np.vstack(windows))), encoding="utf-8"
        )
        model_path, estimation_seconds = _run_lmplz(args, corpus, directory)
        load_seconds, search_seconds = _run_fastsubs(args, model_path, directory / "contexts", directory / "found")
        predictions, clustering_seconds = {}, 0
        with (directory / "found").open(encoding="utf-8") as output_stream:
            for word, word_windows in zip(words, windows, strict=True):
                lines = (f"{n}\t{line}" for n, line in enumerate(islice(output_stream, 1, 2 * len(word_windows), 2)))
                predictions[word.name], seconds = _run_peer_pipeline(args, lines, word, directory)
                clustering_seconds += seconds
    gold, processed_count = {name: dataset.gold[name] for name in predictions}, sum(map(len, windows))
    scores = [wsibench.score(gold, key).metrics["fuzzy_avg"] for key in (predictions, run.answers)]
    peer_seconds = (
        estimation_seconds + load_seconds + (search_seconds + clustering_seconds) * context_count / processed_count
    )
    print(f"the tools, on {len(words)} words and {processed_count:,} of {context_count:,} contexts, on one core:")
    print(
        f"lmplz {estimation_seconds:.0f} s, loading {load_seconds:.0f} s, fastsubs {search_seconds:.0f} s, "
        f"the rest {clustering_seconds:.0f} s"
    )
    print(f"fuzzy_avg on those words: the tools {scores[0]:.3f}, ours {scores[1]:.3f}")
    print(f"all contexts: the tools {peer_seconds:.0f} s; ours {wsibench_seconds:.0f} s")
    return peer_seconds / wsibench_seconds
