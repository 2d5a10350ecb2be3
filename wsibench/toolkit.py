"""Utilities for plugins: caching, threads, clustering, pretrained and chat models, readers and validation."""

from wsibench.cache.array_store import ArrayStore, for_scattered_reads
from wsibench.cache.cache import get_or_build_arrays as cached_arrays
from wsibench.cache.cache import get_or_build_directory as cached_directory
from wsibench.cache.download import download_file
from wsibench.cache.hashing import hash_file, hash_values
from wsibench.cache.resumable_build import Workshop
from wsibench.cache.resumable_build import build_sharded as cached_in_parts
from wsibench.compute.arrays import (
    Array,
    concatenate_ranges,
    count_values,
    inline_kernel,
    jit_fastmath,
    kernel,
    l2_normalize,
    pack_strings,
    split_batches,
    unpack_strings,
)
from wsibench.compute.memory_limit import part_bytes
from wsibench.compute.parallel import get_thread_count, map_in_threads
from wsibench.corpus.corpus import PAD
from wsibench.corpus.vectors import Reduction, WordSpace, compute_centroids, compute_idf, select_content_words
from wsibench.errors import DryRun, InputError, Unavailable, check_minimum, require
from wsibench.inducers.inducer import SingleSense
from wsibench.inducers.lexicon import Lexicon
from wsibench.inducers.supervision import Supervision
from wsibench.inducers.training_predictions import TrainingPredictions
from wsibench.io.files import File
from wsibench.text.language import is_word
lazy from wsibench.clustering.centroids import Centroids
lazy from wsibench.clustering.chinese_whispers import run_chinese_whispers
lazy from wsibench.clustering.options import ClusteringOptions
lazy from wsibench.clustering.selection import cluster_distances, cluster_vectors
lazy from wsibench.compute.prefetching import prefetch
lazy from wsibench.datasets.instance_files import PairScoreFile, VectorFile
lazy from wsibench.datasets.user import read_dataset
lazy from wsibench.llm.client import ChatClient
lazy from wsibench.llm.messages import ChatReply, ChatRequest
lazy from wsibench.llm.options import ChatOptions
lazy from wsibench.metrics.matching import match_key
lazy from wsibench.neural.batching import run_in_batches
lazy from wsibench.neural.checkpoint import Checkpoint, find_checkpoint
lazy from wsibench.neural.hardware import Hardware, Precision, check_neural_extra, select_hardware
lazy from wsibench.neural.loading import ModelLoader
lazy from wsibench.neural.output_cache import cached_model_outputs
lazy from wsibench.neural.tokens import InputFormat

__all__ = [
    "PAD",
    "Array",
    "ArrayStore",
    "Centroids",
    "ChatClient",
    "ChatOptions",
    "ChatReply",
    "ChatRequest",
    "Checkpoint",
    "ClusteringOptions",
    "DryRun",
    "File",
    "Hardware",
    "InputError",
    "InputFormat",
    "Lexicon",
    "ModelLoader",
    "PairScoreFile",
    "Precision",
    "Reduction",
    "SingleSense",
    "Supervision",
    "TrainingPredictions",
    "Unavailable",
    "VectorFile",
    "WordSpace",
    "Workshop",
    "cached_arrays",
    "cached_directory",
    "cached_in_parts",
    "cached_model_outputs",
    "check_minimum",
    "check_neural_extra",
    "cluster_distances",
    "cluster_vectors",
    "compute_centroids",
    "compute_idf",
    "concatenate_ranges",
    "count_values",
    "download_file",
    "find_checkpoint",
    "for_scattered_reads",
    "get_thread_count",
    "hash_file",
    "hash_values",
    "inline_kernel",
    "is_word",
    "jit_fastmath",
    "kernel",
    "l2_normalize",
    "map_in_threads",
    "match_key",
    "pack_strings",
    "part_bytes",
    "prefetch",
    "read_dataset",
    "require",
    "run_chinese_whispers",
    "run_in_batches",
    "select_content_words",
    "select_hardware",
    "split_batches",
    "unpack_strings",
]
