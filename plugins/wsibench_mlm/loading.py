"""Load a pretrained model, and check that it has an architecture that `mlm` supports."""

from typing import Any

import transformers

from wsibench.toolkit import ModelLoader, require

_SUGGESTED_FIX = "Use an encoder such as BERT or RoBERTa"


def load_masked_model(loader: ModelLoader, name: str) -> tuple[Any, Any, bool]:
    """Return the tokeniser, the model, and whether the checkpoint has a head that predicts masked words."""
    config = loader.load(transformers.AutoConfig.from_pretrained)
    require(
        not config.is_encoder_decoder, f"{name} is an encoder-decoder model, which mlm cannot use. {_SUGGESTED_FIX}"
    )
    require(
        type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING,
        f"{name} is no masked language model. {_SUGGESTED_FIX}, or inducer=embedding",
    )
    tokenizer = loader.load_tokenizer()
    require(tokenizer.mask_token, f"the tokeniser of {name} has no mask token. {_SUGGESTED_FIX}")
    return tokenizer, *loader.load_model(transformers.AutoModelForMaskedLM)
