"""The vectors that `embedding` computes with a pretrained model."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import wsibench
from tests.helpers import write_file
from tests.tiny_models import SIZES, WORDS, make_bert_tokenizer, save_tiny_xl_lexeme
from wsibench import Context, InputError, Language

PASSAGES = [
    ("the ", "bank", " lends money"),
    ("", "river", " floods"),
    ("the firm lends ", "the money", ""),
    ("the shore ", "bank", " floods"),
]


def embed(model, passages, **options):
    contexts = [
        Context("", left + target + right, (len(left), len(left + target)), Language())
        for left, target, right in passages
    ]
    source = wsibench.load_inducer("embedding", model=model, **options).reopen(Language(), None)
    return source.embed([("word", contexts)])[0]


def compute_reference_states(model, tokenizer, passages, layer):
    import torch

    for left, target, right in passages:
        start = 1 + len(left.split())
        with torch.no_grad():
            tokens = torch.tensor([tokenizer.encode(left + target + right)])
            states = model.eval()(tokens, output_hidden_states=True).hidden_states
        yield states[layer][0, start : start + len(target.split())].mean(0).numpy()


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("Bert", {}),
        ("Roberta", {}),
        ("Albert", {}),
        ("DebertaV2", {}),
        ("ModernBert", {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3, "cls_token_id": 2, "sep_token_id": 3}),
        ("GPT2", {}),
        ("Llama", {}),
        ("Qwen3", {"num_key_value_heads": 2}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("is_padded", [False, True], ids=["unpadded", "padded"])
def test_hidden_state_equals_reference_forward_pass(
    transformers, monkeypatch, empty_cache, architecture, options, is_padded
):
    monkeypatch.setattr("wsibench.neural.batching._PADDED_DEVICES", {"cpu"} if is_padded else set())
    tokenizer = make_bert_tokenizer(transformers, WORDS)
    config = getattr(transformers, f"{architecture}Config")(
        vocab_size=len(tokenizer), **SIZES | {"num_hidden_layers": 4}, **options
    )
    model = transformers.AutoModel.from_config(config)
    model.save_pretrained("model")
    tokenizer.save_pretrained("model")
    for layer, reference_layer in [(0, 0), (1, 1), (None, 3), (-1, 4)]:
        expected = np.array(list(compute_reference_states(model, tokenizer, PASSAGES, reference_layer)))
        assert embed("model", PASSAGES, layer=layer) == pytest.approx(expected, abs=1e-5)


def test_long_context_is_truncated_around_target(save_tiny_model):
    save_tiny_model("model")
    long_passage = ("firm " * 900 + "the river shore ", "bank", " lends the money" + " firm" * 900)
    assert embed("model", [long_passage], max_length=9) == pytest.approx(
        embed("model", [("the river shore ", "bank", " lends the money")])
    )
    assert np.isfinite(embed("model", [long_passage, ("", "bank " * 900, "")], max_length=10**6)).all()


def test_text_that_spells_special_token_stays_text(save_tiny_model):
    save_tiny_model("model")
    assert embed("model", [("[SEP] ", "bank", "")]) == pytest.approx(embed("model", [("[ SEP ] ", "bank", "")]))


def test_target_without_tokens_gets_vector(save_tiny_model):
    save_tiny_model("model")
    assert np.isfinite(embed("model", [("", "", ""), ("the ", "\u200b", " bank"), ("the", " ", "bank")])).all()


@pytest.mark.slow
@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
@pytest.mark.parametrize("is_padded", [False, True], ids=["unpadded", "padded"])
def test_xl_lexeme_layout_pools_marked_and_truncated_input(transformers, monkeypatch, empty_cache, pooling, is_padded):
    import torch

    monkeypatch.setattr("wsibench.neural.batching._PADDED_DEVICES", {"cpu"} if is_padded else set())
    model, tokenizer = save_tiny_xl_lexeme("model", max_length=10, pooling=pooling)
    expected_inputs = {
        ("the ", "banks", " floods"): "▁the <t> ▁bank s </t> ▁floods",
        ("", "river", ""): "<t> ▁river </t>",
        ("the firm lends money ", "bank", " floods the river shore"): "▁lends ▁money <t> ▁bank </t> ▁floods ▁the",
        ("the firm lends the money the ", "bank", " floods"): "▁money ▁the <t> ▁bank </t> ▁floods",
        ("", "bank", "<t>"): "<t> ▁bank </t> ▁ < t >",
    }
    for vector, text in zip(embed("model", expected_inputs), expected_inputs.values(), strict=True):
        with torch.no_grad():
            states = model(torch.tensor([tokenizer.convert_tokens_to_ids(f"<s> {text} </s>".split())]))[0][0]
        assert vector == pytest.approx((states[0] if pooling == "cls_token" else states.mean(0)).numpy(), abs=1e-5), (
            text
        )


@pytest.mark.slow
def test_xl_lexeme_preset_is_supervised_and_versioned_by_its_modules(transformers):
    save_tiny_xl_lexeme("mean")
    save_tiny_xl_lexeme("cls", pooling="cls_token")
    plans = [wsibench.run(wsibench.load_inducer("xl_lexeme", model=name)).record.plan for name in ("mean", "cls")]
    assert [plan.supervision for plan in plans] == ["supervised"] * 2
    assert plans[0].versions["model"] != plans[1].versions["model"]
    config = Path("mean/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 3}))
    with pytest.raises(InputError, match="mean is incomplete"):
        embed("mean", PASSAGES)


def test_sweep_over_clustering_runs_encoder_once(save_tiny_model, cli, rows, monkeypatch, empty_cache):
    from wsibench_embedding.encoders import HiddenStateEncoder

    save_tiny_model("model")
    passage_counts, encode = [], HiddenStateEncoder.encode
    monkeypatch.setattr(
        HiddenStateEncoder,
        "encode",
        lambda self, passages: passage_counts.append(len(passages)) or encode(self, passages),
    )
    arguments = "inducer=embedding", "inducer.model=model", "inducer.k=2"
    cli(*arguments, "dataset.only=[bank.n]")
    cli("-m", *arguments, "inducer.clustering=agglomerative,kmeans", "seed=0,1")
    assert sum(passage_counts) == len(wsibench.load_dataset("demo"))
    assert rows()["embedding clustering=kmeans k=2 model=model"]["supervision"] == "pretrained"


def test_embedding_passes_conformance_checks(save_tiny_model):
    save_tiny_model("model")
    wsibench.check(wsibench.load_inducer("embedding", model="model"))


def test_saved_senses_label_new_contexts_with_moved_model(save_tiny_model):
    save_tiny_model("model")
    rng = np.random.default_rng(0)
    lines = (
        " ".join([*rng.choice(WORDS[2:], 1 + index % 2 * 4), "bank", *rng.choice(WORDS[2:], 3)]) for index in range(20)
    )
    corpus = wsibench.load_corpus("file", path=write_file("corpus.txt", "\n".join(lines)))
    senses = wsibench.learn("bank", wsibench.load_inducer("embedding", model="model", k=2), corpus)
    texts = ["the bank", "the the the the the bank"]
    expected = senses.label(texts)
    senses.save("saved")
    shutil.move("model", "moved")
    assert len(set(expected)) == 2 and wsibench.load_senses("saved", model="moved")["bank"].label(texts) == expected
    save_tiny_model("retrained", seed=1)
    with pytest.raises(InputError, match="not the one that these senses were learnt with"):
        wsibench.load_senses("saved", model="retrained")["bank"].label(texts)


def test_invalid_layer_or_architecture_raises(transformers, save_tiny_model):
    save_tiny_model("model")
    with pytest.raises(InputError, match="layer must be from -3 to 2 for model, not 3"):
        embed("model", PASSAGES, layer=3)
    transformers.T5Config().save_pretrained("t5")
    with pytest.raises(InputError, match="encoder-decoder"):
        embed("t5", PASSAGES)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["distilbert/distilbert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"])
def test_pretrained_model_finds_demo_senses(transformers, name):
    dataset = wsibench.load_dataset("demo", only=["bank.n", "bass.n"])
    assert (
        wsibench.run(wsibench.load_inducer("embedding", model=name), dataset).metrics["entropy_reduction_adjusted"]
        > 0.5
    )
