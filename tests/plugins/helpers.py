"""Build small n-gram models for tests of `aiku`."""

import numpy as np

from tests.helpers import write_file
from wsibench import Corpus, Language
from wsibench_aiku import models
from wsibench_aiku.excerpt import format_arpa_excerpt
from wsibench_aiku.text import EncodedCorpus


def estimate_model(lines, order=4, prune=(0,), min_count=1):
    corpus = Corpus.from_texts(lines, Language(tokenized=True))
    model = models.CorpusModel(corpus, order, list(prune), min_count, 1, False)
    model.open(order - 1)
    return model


def write_arpa_file(model):
    """Write all of `model` to an ARPA file, as the excerpt that covers every n-gram of its corpus."""
    model.open(model._order - 1)
    text = EncodedCorpus.from_corpus(model._corpus, model._min_count, model._min_words, model._cased)
    rows = text.build_ngram_rows(slice(0, len(text.corpus.sentences)), model._order).astype(np.int32)
    return write_file("whole.arpa", format_arpa_excerpt(model.tables, model.words, np.where(rows == 0, -1, rows)))
