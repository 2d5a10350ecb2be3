"""Compare `xl_lexeme` with XL-LEXEME's own library: python benchmarks/against_xl_lexeme.py CHECKOUT MODEL [CONTEXTS]

CHECKOUT is a clone of pierluigic/xl-lexeme. MODEL is a model in XL-LEXEME's directory layout, or the name of an
XLM-RoBERTa from which one is built. Both sides embed the same contexts in float32. Loading is not timed.
"""

import sys
import tempfile

import numpy as np
from sentence_transformers import SentenceTransformer

import wsibench
from peers import time_call
from wsibench.evaluation.contexts import locate_targets
from wsibench.toolkit import find_checkpoint, select_hardware
from wsibench_embedding.encoders import MarkedSentenceEncoder

DATASETS = ("dwug-en", "dwug-de", "semeval2013", "russe-bts", "semeval2010")
MARKERS, MAX_LENGTH = ["<t>", "</t>"], 128


def build_model(name, directory):
    """Save the encoder `name` with mean pooling and with the markers as new tokens."""
    model = SentenceTransformer(name, device="cpu")
    model.max_seq_length = MAX_LENGTH
    model.tokenizer.add_tokens(MARKERS)
    model.transformers_model.resize_token_embeddings(len(model.tokenizer), mean_resizing=False)
    model.save(directory, create_model_card=False)
    return directory


def sample_contexts(name, count):
    """Return up to 64 contexts of each of the dataset's first words."""
    dataset = wsibench.load_dataset(name)
    words = locate_targets(dataset, wsibench.Language(dataset.language), 0, None)
    return [context for word in words for context in word.contexts[:64]][:count]


def compare_encoders(directory, count):
    from WordTransformer import InputExample, WordTransformer

    peer = WordTransformer(directory)
    encoder = MarkedSentenceEncoder(find_checkpoint(directory), select_hardware("float32"), MARKERS, None)
    for name in DATASETS:
        contexts = sample_contexts(name, count)
        examples = [InputExample(texts=context.text, positions=list(context.span)) for context in contexts]
        passages = [(c.text[: c.span[0]], c.target, c.text[c.span[1] :]) for c in contexts]
        peer.encode(examples[:2])
        encoder.encode(passages[:2])
        expected, peer_seconds = time_call(peer.encode, examples)
        actual, seconds = time_call(encoder.encode, passages)
        print(
            f"{name}: library {len(contexts) / peer_seconds:.1f} contexts/s, ours {len(contexts) / seconds:.1f},",
            f"ratio={peer_seconds / seconds:.2f}, largest difference {np.abs(actual - expected).max():.1e}",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.path.insert(0, sys.argv[1])
    with tempfile.TemporaryDirectory() as temporary_directory:
        checkpoint = find_checkpoint(sys.argv[2])
        is_complete = "modules.json" in checkpoint.files
        model_directory = checkpoint.download() if is_complete else build_model(sys.argv[2], temporary_directory)
        compare_encoders(str(model_directory), int(sys.argv[3]) if sys.argv[3:] else 256)
