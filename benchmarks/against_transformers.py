"""Time `mlm` against a basic batched `transformers` loop: python benchmarks/against_transformers.py [CONTEXTS]

Both read the same passages of SemEval-2010, and return hidden states and the top substitutes. Loading is not timed.
"""

import sys

import torch
import transformers

import wsibench
from peers import time_call
from wsibench.evaluation.contexts import locate_targets
from wsibench.toolkit import find_checkpoint, hash_values, select_hardware
from wsibench_mlm.languages import get_language_defaults
from wsibench_mlm.model import MaskedModel
from wsibench_mlm.passages import extract_passage
from wsibench_mlm.patterns import get_default_pattern

BATCH_SIZE = 32
MODELS, PATTERN, DEFAULTS = get_language_defaults("en").models, get_default_pattern("en"), wsibench.load_inducer("mlm")


def time_reference_loop(passages):
    device = select_hardware().device
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODELS["large"])
    model = transformers.AutoModelForMaskedLM.from_pretrained(MODELS["large"]).to(device)
    texts = [left + PATTERN.format(target=word, mask=tokenizer.mask_token) + right for left, word, right in passages]

    @torch.inference_mode()
    def run_inference(texts):
        for start in range(0, len(texts), BATCH_SIZE):
            batch = tokenizer(texts[start : start + BATCH_SIZE], padding=True, return_tensors="pt").to(device)
            output = model(**batch, output_hidden_states=True)
            output.logits[batch["input_ids"] == tokenizer.mask_token_id].topk(DEFAULTS.top).indices.cpu()

    run_inference(texts[:2])
    return time_call(run_inference, texts)[1]


def time_masked_model(passages, size, precision):
    model = MaskedModel(find_checkpoint(MODELS[size]), select_hardware(precision))
    options = [PATTERN], [DEFAULTS.layers, DEFAULTS.mask_layers], DEFAULTS.top
    model.read(passages[:2], *options)
    return time_call(model.read, passages, *options)[1]


def sample_passages(count):
    words = locate_targets(wsibench.load_dataset("semeval2010"), wsibench.Language(), 0, None)
    passages = (extract_passage(context, DEFAULTS.window) for word in words for context in word.contexts)
    return sorted(passages, key=hash_values)[:count]


if __name__ == "__main__":
    passages = sample_passages(int(sys.argv[1]) if sys.argv[1:] else 256)
    reference_seconds = time_reference_loop(passages)
    print(f"plain loop, float32: {len(passages) / reference_seconds:.1f} contexts a second", flush=True)
    for name, size, precision in (("mlm", "large", "float32"), ("mlm", "large", "auto"), ("mlm_fast", "base", "auto")):
        seconds, dtype = time_masked_model(passages, size, precision), select_hardware(precision).dtype
        print(f"{name}, {dtype}: {len(passages) / seconds:.1f}, ratio={reference_seconds / seconds:.1f}", flush=True)
