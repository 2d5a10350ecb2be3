"""Large corpora: sharding, the memory limit, the disk space check, progress reporting and 64-bit positions."""

import logging
import os
import shutil
import time
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsibench
from tests.helpers import write_file
from wsibench import Corpus, Language, Unavailable
from wsibench.cache import array_store
from wsibench.cache.array_store import ArrayStore
from wsibench.compute import memory_limit, parallel
from wsibench.compute.arrays import pack_strings
from wsibench.compute.string_array import StringArray, StringIndex, build_hash_index, compute_string_offsets
from wsibench.corpus import sources
from wsibench.corpus.index import scanning, tokenization
from wsibench.text.target import Target

TEXT_FRAGMENTS = [
    "bank",
    "Banks",
    "the",
    "didn't",
    "Dr.",
    "end.",
    "(AK-47s)",
    "“é”",
    "\u200b",
    "a\u00a0b",
    " ",
    "\n",
    "\0",
]
document_lists = st.lists(st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=30).map(" ".join), min_size=1, max_size=8)


def use_small_shards(monkeypatch, part_bytes=400):
    monkeypatch.setattr(scanning, "BLOCK_SIZE", 40)
    monkeypatch.setattr(memory_limit, "part_bytes", lambda: part_bytes)


def generate_lines(count=300):
    rng = np.random.default_rng(0)
    return [" ".join(f"w{n % 500}" for n in rng.zipf(1.3, 8)) + "." for _ in range(count)]


@given(document_lists, st.booleans())
def test_build_index_matches_reference_implementation(monkeypatch, documents, small_shards):
    with monkeypatch.context() as patch:
        if small_shards:
            use_small_shards(patch)
        corpus = Corpus.from_texts(documents, cached=False)
        corpus.open()
    language = Language()
    sentences = [s for text in documents for line in text.splitlines() for s in language.split_sentences(line) if s]
    tokens = [token for sentence in sentences for token in sentence]
    assert [corpus.spellings[n] for n in corpus.cased_tokens] == tokens
    assert corpus.sentences.tolist() == np.cumsum([0, *map(len, sentences)]).tolist()
    assert (
        corpus.documents.tolist() == np.unique(np.cumsum([0, *(len(language.tokenize(d)) for d in documents)])).tolist()
    )
    counts = Counter(token.lower() for token in tokens).most_common()
    assert list(zip(corpus.vocabulary, corpus.counts.tolist(), strict=True)) == counts
    for word, _ in counts:
        expected = [position for position, token in enumerate(tokens) if token.lower() == word]
        assert corpus.positions(corpus.lookup([word])).tolist() == expected


def test_cooccurrences_and_positions_with_long_gaps_span_shards(monkeypatch):
    documents = ["rare " + "\n".join(generate_lines(3000)) + " rare"]
    unsharded = Corpus.from_texts(documents, cached=False)
    word_ids = np.arange(len(unsharded.counts))
    expected = unsharded.cooccurrences(word_ids, word_ids, 20)
    assert unsharded.positions(unsharded.lookup(["rare"])).tolist() == [0, len(unsharded) - 1]
    monkeypatch.setattr(memory_limit, "part_bytes", lambda: 30_000)
    sharded = Corpus.from_texts(documents, cached=False)
    assert len(sharded._segments) > 10
    assert np.array_equal(sharded.cooccurrences(word_ids, word_ids, 20), expected)


def test_corpus_queries_support_positions_above_int32_max():
    """A short text is moved to the end of a sparse file, so that it starts before 2**31 and ends after it."""
    small_corpus = Corpus.from_texts(
        ["x " * 200 + "\n" + "\n".join(generate_lines(40)) + "\nthe river bank ."], cached=False
    )
    offset, index = 2**31 - 300, dict(small_corpus._index)
    cased_tokens = np.memmap("typed", np.int32, "w+", shape=offset + len(small_corpus))
    cased_tokens[offset:] = small_corpus.cased_tokens
    index["typed"] = np.asarray(cased_tokens)
    index["segments"] = index["segments"] + [offset, 0, 0]
    for name in ("sentences", "documents"):
        index[name] = np.append(0, index[name] + offset)
    large_corpus = Corpus("large", "", small_corpus.language, lambda: index)

    for lemma in ("w1", "river bank"):
        spans, expected = (
            corpus.find(Target(lemma, "n", small_corpus.language)) for corpus in (large_corpus, small_corpus)
        )
        assert spans.max() > 2**31 and np.array_equal(spans, expected + offset)
        assert np.array_equal(large_corpus.windows(spans, 9), small_corpus.windows(expected, 9))
        assert [c.text for c in large_corpus.contexts(spans)] == [c.text for c in small_corpus.contexts(expected)]
    word_ids = np.arange(len(small_corpus.counts))
    assert np.array_equal(
        large_corpus.cooccurrences(word_ids, word_ids, 5, slice(None)),
        small_corpus.cooccurrences(word_ids, word_ids, 5),
    )

    from wsibench_aiku.text import EncodedCorpus

    small_encoded = EncodedCorpus.from_corpus(small_corpus, 1, 1, False)
    large_encoded = EncodedCorpus(
        large_corpus, small_encoded.words, small_encoded.spelling_to_id, small_encoded.counts, 1
    )
    assert np.array_equal(
        large_encoded.build_ngram_rows(slice(1, 99), 4), small_encoded.build_ngram_rows(slice(0, 99), 4)
    )


def test_build_index_after_interrupt_resumes_from_completed_shards(monkeypatch, empty_cache, cli):
    use_small_shards(monkeypatch, 5000)
    path, written_shards, original_write = (
        write_file("a.txt", "\n".join(generate_lines())),
        [],
        tokenization.ShardWriter.write,
    )

    def write_or_interrupt(writer, block):
        written_shards.append(block.shard_index)
        if written_shards.count(2) == 1 and block.shard_index == 2:
            raise KeyboardInterrupt
        original_write(writer, block)

    monkeypatch.setattr(tokenization.ShardWriter, "write", write_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        wsibench.load_corpus("file", path=path).open()
    assert "corpus" in cli("cache").out
    previous_write_count, corpus = len(written_shards), wsibench.load_corpus("file", path=path)
    assert [corpus.vocabulary[n] for n in corpus.tokens] == Language().tokenize(path.read_text())
    assert min(written_shards[previous_write_count:]) == 2
    assert not list(empty_cache.glob("*/*.parts"))


def test_build_with_insufficient_disk_space_fails_early(monkeypatch, empty_cache):
    use_small_shards(monkeypatch, 10**6)
    for file_index in range(100):
        write_file(f"texts/{file_index}.txt", "\n".join(generate_lines(5)))
    disk_usage, blocks, original_write = (
        shutil.disk_usage(".")._replace(free=20_000),
        [],
        tokenization.ShardWriter.write,
    )
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda path: disk_usage)
        patch.setattr(tokenization.ShardWriter, "write", lambda *arguments: blocks.append(original_write(*arguments)))
        with pytest.raises(Unavailable, match=r"needs about .* GB of disk.*WSIBENCH_CACHE"):
            wsibench.load_corpus("file", path="texts").open()
    assert len(blocks) <= 3

    from wsibench_aiku.models import CorpusModel

    corpus = wsibench.load_corpus("file", path="texts")
    corpus.open()
    monkeypatch.setattr(shutil, "disk_usage", lambda path: disk_usage)
    with pytest.raises(Unavailable, match="Estimating the model of texts needs about"):
        CorpusModel(corpus, 4, [0], 1, 1, False).open(3)


@pytest.mark.parametrize(
    ("amount", "size"), [("8GB", 8e9), ("8g", 8e9), ("1.5 GB", 1.5e9), ("512MiB", 2**29), ("500M", 5e8)]
)
def test_parse_byte_size_supports_decimal_and_binary_units(amount, size):
    assert memory_limit.parse_byte_size(amount) == size


@pytest.mark.slow
@pytest.mark.parametrize("amount", ["8", "lots", "10MB", "-1GB"])
def test_memory_option_with_invalid_value_is_rejected(cli, amount):
    assert "memory must be" in cli("inducer=sigil", f"memory={amount}", status=2).err


@pytest.mark.slow
def test_memory_option_sets_shard_size_without_invalidating_result(cli, monkeypatch):
    monkeypatch.setenv(memory_limit.MEMORY_LIMIT_VARIABLE, "")
    assert "running" in cli("inducer=sigil").err
    assert "running" not in cli("inducer=sigil", "memory=200MB").err
    assert (memory_limit.part_bytes(), memory_limit.get_max_concurrent_shards()) == (10**8, 2)


def test_show_progress_logs_remaining_time(monkeypatch, caplog):
    clock = iter([0, 10, 40, 50])
    monkeypatch.setattr(parallel.time, "monotonic", lambda: next(clock))
    monkeypatch.setattr(logging.getLogger("wsibench"), "propagate", True)
    with caplog.at_level(logging.INFO, "wsibench"), parallel.show_progress("Work", 8) as advance:
        for _ in range(3):
            advance(1)
    monkeypatch.undo()
    assert set(caplog.messages) == {"Work: 25% done, about 0:02:00 left"}


def test_large_corpus_checksum_is_cached_until_file_changes(monkeypatch, empty_cache):
    monkeypatch.setattr(sources, "_LARGE_BYTES", 0)
    monkeypatch.setattr(sources, "_SETTLED_SECONDS", -1)
    path, hash_calls, original_hash_files = write_file("a.txt", "one text"), [], sources.hash_files
    monkeypatch.setattr(sources, "hash_files", lambda paths: hash_calls.append(paths) or original_hash_files(paths))
    first_checksum, second_checksum = (wsibench.load_corpus("file", path=path).checksum for _ in range(2))
    assert (first_checksum, len(hash_calls)) == (second_checksum, 1)
    original_stat = path.stat()
    time.sleep(0.02)
    path.write_text("two text")
    os.utime(path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
    assert wsibench.load_corpus("file", path=path).checksum != first_checksum


@given(st.lists(st.text("abé漢 ", max_size=3), unique=True, max_size=9), st.slices(9))
def test_string_array_and_index_match_list_and_dict(expected, index_slice):
    strings = StringArray(pack_strings(expected), compute_string_offsets(pack_strings(expected)))
    string_index = StringIndex(strings, build_hash_index((text, index) for index, text in enumerate(expected)))
    assert (strings, strings[index_slice], list(reversed(strings))) == (expected, expected[index_slice], expected[::-1])
    assert dict(string_index) == {text: index for index, text in enumerate(expected)}
    assert "other" not in string_index and 3 not in string_index


def test_word_index_with_hash_collision_keeps_words_distinct():
    corpus = Corpus.from_texts(["plumless plumless buckeroo"], cached=False)  # Both words have the same CRC-32.
    assert dict(corpus.numbers) == {"plumless": 0, "buckeroo": 1}


def test_array_store_append_writes_valid_npy_file(tmp_path):
    store, rows = ArrayStore(tmp_path), np.arange(30_000, dtype=np.uint16).reshape(-1, 3)
    for chunk in np.split(rows, [0, 5, 5, 999]):
        store.append(rows=chunk)
    assert np.array_equal(np.load(tmp_path / "rows.npy"), rows)
    assert np.array_equal(ArrayStore(tmp_path).read_rows("rows", 7, 20), rows[7:20])
    with pytest.raises(TypeError):
        store.append(rows=np.array([[70_000] * 3]))


def test_for_scattered_reads_returns_equal_read_only_mapping(monkeypatch, tmp_path):
    monkeypatch.setattr(array_store, "_MIN_RANDOM_ACCESS_BYTES", 0)
    store, rows = array_store.ArrayStore(tmp_path), np.arange(2**21).reshape(-1, 2)
    store.put(rows=rows)
    mapped = store["rows"]
    remapped = array_store.for_scattered_reads(mapped)
    assert not np.shares_memory(remapped, mapped) and not remapped.flags.writeable
    assert np.array_equal(remapped, rows)
    assert np.array_equal(array_store.for_scattered_reads(mapped[5:]), rows[5:])
