"""Merge the types of a corpus's shards, and assign word IDs in descending order of frequency."""

from collections.abc import Mapping, Sequence

import numpy as np

from wsibench.cache.array_store import ArrayStore
from wsibench.compute.arrays import Array, pack_strings
from wsibench.compute.string_array import StringArray, build_hash_index, compute_string_offsets
from wsibench.corpus.index.annotations import build_lemma_index, validate_annotations
from wsibench.corpus.index.numbering import StringInterner, gather_strings
from wsibench.corpus.index.types import get_spelling, get_type_name
from wsibench.text.language import is_word

_BATCH_SIZE = 2**17


def merge_vocabularies(shards: Sequence[Mapping[str, Array]], index: ArrayStore) -> tuple[list[Array], list[str]]:
    """Write the types and the words of a corpus to its index.

    Returns
    -------
    type_id_maps : list of array
        For each shard, the corpus-wide ID of each of its types.
    notes : list of str
        Warnings for the user about the corpus's lemmas and tags.
    """
    type_id_maps = _merge_types(shards, index)
    index.put(type_starts=compute_string_offsets(index["types"]))
    type_counts = np.zeros(len(index["type_starts"]) - 1, np.int64)
    for shard, type_ids in zip(shards, type_id_maps, strict=True):
        np.add.at(type_counts, type_ids, shard["type_counts"])
    _write_words(type_counts, index)

    index.put(annotated=np.array(any(shard["annotated"] for shard in shards)))
    if not index["annotated"]:
        return type_id_maps, []
    names = StringArray(index["types"], index["type_starts"], get_type_name)
    flags, notes = validate_annotations(names, type_counts)
    index.put(lemma_directory=build_lemma_index(names), **flags)
    return type_id_maps, notes


def _merge_types(shards: Sequence[Mapping[str, Array]], index: ArrayStore) -> list[Array]:
    interner, type_id_maps = StringInterner(), []
    for shard in shards:
        type_ids, new_types = interner.add_packed(shard["types"])
        index.append(types=new_types)
        type_id_maps.append(type_ids)
    return type_id_maps


def _write_words(type_counts: Array, index: ArrayStore) -> None:
    """Write the words, their counts, and the word of each type. Ties are ordered by first occurrence."""
    spellings = StringArray(index["types"], index["type_starts"], get_spelling)
    interner, word_of_type, word_batches = StringInterner(), np.empty(len(spellings), np.int32), [pack_strings([])]
    for start in range(0, len(spellings), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        word_of_type[batch], new_words = interner.add_packed(pack_strings(list(map(str.lower, spellings[batch]))))
        word_batches.append(new_words)
    counts = np.zeros(len(interner), np.int64)
    np.add.at(counts, word_of_type, type_counts)
    order, characters = np.argsort(-counts, kind="stable"), np.concatenate(word_batches)
    del interner, word_batches

    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    characters = gather_strings(characters, compute_string_offsets(characters).astype(np.int64), order)
    index.put(
        word_of_type=ranks[word_of_type],
        counts=counts[order],
        words=characters,
        word_starts=compute_string_offsets(characters),
    )
    words = StringArray(characters, index["word_starts"])
    index.put(
        word_directory=build_hash_index(zip(words, range(len(words)), strict=True)),
        are_words=np.fromiter(map(is_word, words), bool),
    )
