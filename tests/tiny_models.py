"""Tiny models with random weights, for the tests of pretrained-model code."""

import json
from pathlib import Path

from wsibench.toolkit import Hardware

WORDS = ["the", "bank", "river", "money", "lends", "floods", "shore", "firm"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
CPU_FLOAT32 = Hardware("cpu", "float32", "")


def make_bert_tokenizer(transformers, words):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    return transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}, do_lower_case=False)


def save_tiny_bert(directory, seed=0):
    """Save a masked language model in `directory`, and return it."""
    import torch
    import transformers

    torch.manual_seed(seed)
    model = transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=5 + len(WORDS), **SIZES))
    model.save_pretrained(directory)
    make_bert_tokenizer(transformers, WORDS).save_pretrained(directory)
    return model


def save_tiny_xl_lexeme(directory, max_length=16, pooling="mean_tokens"):
    """Save an XLM-RoBERTa with marker tokens in XL-LEXEME's directory layout. Return the model and its tokeniser."""
    import torch
    import transformers

    torch.manual_seed(0)
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in WORDS), *"s<t/>", "<mask>"]
    tokenizer = transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    tokenizer.add_tokens(["<t>", "</t>"])
    tokenizer.save_pretrained(directory)
    model = transformers.XLMRobertaModel(transformers.XLMRobertaConfig(vocab_size=len(tokenizer), **SIZES)).eval()
    model.save_pretrained(directory)
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    modes = {f"pooling_mode_{mode}": mode == pooling for mode in ("cls_token", "mean_tokens", "max_tokens")}
    files = {
        "modules.json": [
            {"idx": index, "name": str(index), "path": path, "type": f"sentence_transformers.models.{name}"}
            for index, (path, name) in enumerate(modules)
        ],
        "sentence_bert_config.json": {"max_seq_length": max_length, "do_lower_case": False},
        "1_Pooling/config.json": {"word_embedding_dimension": SIZES["hidden_size"], **modes},
    }
    for name, content in files.items():
        Path(directory, name).parent.mkdir(exist_ok=True)
        Path(directory, name).write_text(json.dumps(content))
    return model, tokenizer
