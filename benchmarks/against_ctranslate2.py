"""Time `mlm_fast` against CTranslate2's int8 encoder: python benchmarks/against_ctranslate2.py [CONTEXTS]

It needs `pip install ctranslate2`. Both read the same passages of SemEval-2010 on all cores. The peer returns only the
last hidden states, while `mlm_fast` also averages layers and predicts substitutes. Loading is not timed.
"""

import sys
import tempfile
from itertools import batched

import ctranslate2
import transformers

from against_transformers import DEFAULTS, MODELS, PATTERN, sample_passages
from peers import time_call
from wsibench.toolkit import find_checkpoint, get_thread_count, map_in_threads, select_hardware
from wsibench_mlm.model import MaskedModel

BATCH_SIZES, REPEAT_COUNT = (8, 32), 2


def make_peer_readers():
    """Return a function that reads passages for each way of using the cores, and for each batch size."""
    tokenizer, thread_count = transformers.AutoTokenizer.from_pretrained(MODELS["base"]), get_thread_count()
    with tempfile.TemporaryDirectory() as directory:
        ctranslate2.converters.TransformersConverter(MODELS["base"]).convert(directory, quantization="int8", force=True)
        encoders = {
            "a batch for each core": ctranslate2.Encoder(directory, inter_threads=thread_count, intra_threads=1),
            "all cores for each batch": ctranslate2.Encoder(directory, intra_threads=thread_count),
        }

    def make_reader(encoder, batch_size):
        def read(passages):
            texts = [left + PATTERN.format(target=word, mask="<mask>") + right for left, word, right in passages]
            sequences = sorted(tokenizer(texts)["input_ids"], key=len)
            map_in_threads(encoder.forward_batch, list(batched(sequences, batch_size, strict=False)))

        return read

    return {
        f"CTranslate2, {name}, batches of {size}": make_reader(encoder, size)
        for name, encoder in encoders.items()
        for size in BATCH_SIZES
    }


if __name__ == "__main__":
    passages = sample_passages(int(sys.argv[1]) if sys.argv[1:] else 256)
    model = MaskedModel(find_checkpoint(MODELS["base"]), select_hardware("int8"))
    options = [PATTERN], [DEFAULTS.layers, DEFAULTS.mask_layers], DEFAULTS.top
    readers = {"mlm_fast": lambda passages: model.read(passages, *options), **make_peer_readers()}
    rounds = [{name: time_call(read, passages)[1] for name, read in readers.items()} for _ in range(REPEAT_COUNT)]
    for name in readers:
        print(f"{name}: {len(passages) / min(seconds[name] for seconds in rounds):.1f} contexts a second")
