import json
import logging
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

import wsibench
from tests.helpers import run_subprocess
from tests.tiny_models import CPU_FLOAT32, WORDS, make_bert_tokenizer
from wsibench import Context, InputError, Language
from wsibench.neural import hardware
from wsibench.toolkit import Hardware, InputFormat, find_checkpoint, l2_normalize, select_hardware
from wsibench_mlm.background import BUILT_IN_DIRECTORY, Background
from wsibench_mlm.languages import get_language_defaults
from wsibench_mlm.passages import extract_passage
from wsibench_mlm.tokens import Encoder, decode_whole_words

SMALL_MODEL_NAME = "distilbert/distilbert-base-uncased"


@pytest.fixture(scope="module")
def model(transformers):
    from wsibench_mlm.model import MaskedModel

    return MaskedModel(find_checkpoint(SMALL_MODEL_NAME), CPU_FLOAT32)


def run_mlm(model, **options):
    dataset, rng = wsibench.Dataset(), np.random.default_rng(0)
    for size in range(20):
        dataset.add("bank.n", " ".join([*rng.choice(WORDS[2:], size % 7), "bank", *rng.choice(WORDS[2:], 3)]))
    return wsibench.run(wsibench.load_inducer("mlm", model=model, runner_up=0, smallest=1, **options), dataset)


def get_model_versions(model):
    return wsibench.load_inducer("mlm", model=model).versions(Language())


def test_extract_passage_returns_sentence_window_around_target():
    text = "It rained . One two , three banks did n't close . Then sun ."
    context = Context("1", text, (text.index("banks"), text.index(" did")), Language())
    assert extract_passage(context, 20) == ("One two, three ", "banks", " didn't close.")
    assert extract_passage(context, 1) == ("three ", "banks", " didn't")


def test_extract_passage_in_unspaced_language_counts_words_and_stops_at_sentences():
    text = "天气很好。银行明天不开门。我们回家。"
    context = Context("1", text, (5, 7), Language("zh"))
    assert extract_passage(context, 20) == ("", "银行", "明天不开门。")
    assert extract_passage(context, 1) == ("", "银行", "明天")
    assert extract_passage(Context("1", "ฉันไปธนาคารเมื่อวานนี้", (5, 11), Language("th")), 1)[0] == "ไป"


def test_extract_passage_normalizes_historical_letters():
    text = "Die ſchoͤne Baͤnke ſtehen"
    assert extract_passage(Context("1", text, (12, 18), Language("de")), 20) == ("Die schöne ", "Bänke", " stehen")


@pytest.mark.slow
def test_masked_model_outputs_match_reference_forward_pass(model):
    import torch

    passages = [("A ", "quokka", " hops."), ("The [MASK] by the ", "bank", " of it."), ("", "Go", " x" * 900)]
    actual = model.read(passages, ["{target} (or even {mask})"], [[1, 1], [0.5, 0.5]], 5)
    encoded = model.tokenizer("A quokka (or even [MASK]) hops.", return_tensors="pt")
    with torch.no_grad():
        output = model.model(encoded["input_ids"].to(model.device), output_hidden_states=True)
    token_ids = encoded["input_ids"][0].tolist()
    logits = output.logits[0, token_ids.index(model.tokenizer.mask_token_id)].float().cpu().numpy()
    subword_states = output.hidden_states[-1][0, 2 : 2 + len(model.tokenizer.tokenize("quokka"))].float()
    assert len(subword_states) > 1
    assert actual["logits"][0] == pytest.approx(logits[actual["substitutes"][0]], abs=1e-3)
    mask_state = output.hidden_states[3][0, token_ids.index(model.tokenizer.mask_token_id)]
    assert actual["states"][0, 0] == pytest.approx(l2_normalize(subword_states.numpy()).mean(0), abs=1e-3)
    assert actual["states"][0, 1] == pytest.approx(l2_normalize(mask_state.numpy()), abs=1e-3)
    assert model.encoder.encode(passages, "{target} {mask}")[1].tokens.count(model.tokenizer.mask_token_id) == 1


@pytest.mark.slow
def test_mlm_with_small_model_passes_check_and_finds_senses(model, monkeypatch):
    inducer = wsibench.load_inducer("mlm", model=SMALL_MODEL_NAME)
    wsibench.check(inducer)
    assert wsibench.run(inducer).metrics["entropy_reduction_adjusted"] > 0.5
    monkeypatch.setattr(type(model), "read", None)  # other clusterings must come from the cache
    assert wsibench.run(wsibench.load_inducer("mlm", model=SMALL_MODEL_NAME, k=2)).metrics["clusters"] <= 2


@pytest.mark.slow
def test_mlm_with_sentence_encoder_finds_senses_from_hidden_states(transformers):
    result = wsibench.run(wsibench.load_inducer("mlm", model="sentence-transformers/all-MiniLM-L6-v2"))
    assert result.metrics["entropy_reduction_adjusted"] > 0.5
    assert any("only its hidden states" in note for note in result.notes)


def test_mlm_without_prediction_head_uses_only_hidden_states(save_tiny_model):
    full_model = save_tiny_model("whole")
    shutil.copytree("whole", "headless")
    full_model.bert.save_pretrained("headless")
    states_only_result = run_mlm("whole", substitute_share=0, mask_share=0, patterns=["{target}"])
    assert run_mlm("headless").answers == states_only_result.answers != run_mlm("whole").answers
    assert not any("hidden states" in note for note in states_only_result.notes)


def test_mlm_without_tokenizer_raises(save_tiny_model):
    save_tiny_model("whole").save_pretrained("bare")
    with pytest.raises(InputError, match="no tokeniser files"):
        run_mlm("bare")


def test_mlm_with_missing_layers_raises(save_tiny_model):
    save_tiny_model("short")
    config = Path("short/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 3}))
    with pytest.raises(InputError, match="short is incomplete"):
        run_mlm("short")


@pytest.mark.parametrize(
    ("config", "cause"),
    [("T5Config", "encoder-decoder"), ("BartConfig", "encoder-decoder"), ("GPT2Config", "no masked language model")],
)
def test_mlm_with_unsupported_architecture_raises(transformers, config, cause):
    getattr(transformers, config)().save_pretrained("other")
    with pytest.raises(InputError, match=cause):
        run_mlm("other")


def test_built_in_background_is_selected_by_model_weights(save_tiny_model, monkeypatch):
    import torch

    from wsibench.neural.loading import compute_model_fingerprint

    known_model = save_tiny_model("known")
    Path("ours").mkdir()
    # With a background spread of 100, every target has one sense.
    Background(np.zeros((3, 1, 16)), np.ones((3, 1)), 100).save(
        Path(f"ours/known.{compute_model_fingerprint(known_model.base_model)}.npz")
    )
    monkeypatch.setattr("wsibench_mlm.background.BUILT_IN_DIRECTORY", Path("ours"))
    shutil.copytree("known", "copy")
    known_model.to(torch.bfloat16).save_pretrained("copy")
    save_tiny_model("retrained", seed=1)
    runs = [run_mlm(name, relative=0.5) for name in ("known", "./known/", "copy", "retrained")]
    runs += [
        run_mlm("known", relative=0.5, **options) for options in ({"layers": [0, 1]}, {"patterns": ["{target} {mask}"]})
    ]
    expected = [True, True, True, False, False, False]
    assert [len(set().union(*result.answers["bank.n"].values())) == 1 for result in runs] == expected
    assert [not any("no background" in note for note in result.notes) for result in runs] == expected


@pytest.mark.parametrize("code", ["en", "de"])
@pytest.mark.parametrize("size", ["large", "base"])
def test_default_models_have_built_in_background(code, size):
    (path,) = BUILT_IN_DIRECTORY.glob(f"{Path(get_language_defaults(code).models[size]).name}.*.npz")
    background = Background.load_built_in(path.suffixes[0][1:])
    assert background.directions @ background.directions.mT == pytest.approx(np.stack([np.eye(64)] * 3), abs=0.01)
    assert background.factors.min() < 0.5 and background.factors.max() == 1


@pytest.mark.slow
def test_mlm_fast_preset_loads_background_and_finds_senses(transformers):
    result = wsibench.run("mlm_fast", wsibench.load_dataset("demo", only=["bank.n"]))
    assert result.metrics["entropy_reduction_adjusted"] > 0.5
    assert not any("no background" in note for note in result.notes)


def test_mlm_with_background_file_estimates_background_from_text(save_tiny_model):
    save_tiny_model("mine")
    rng, words = np.random.default_rng(0), [f"{a}{b}x" for a in "bcdfghjk" for b in "aeiouyäö"]
    text = "".join(" ".join(rng.choice([*words, *WORDS], 8)) + "\n" for _ in range(60))
    Path("text.txt").write_text(text, encoding="cp1252")
    result = run_mlm("mine", background="text.txt", encoding="cp1252")
    assert result.answers != run_mlm("mine").answers
    assert not any("no background" in note for note in result.notes)
    with pytest.raises(InputError, match=r"inducer\.encoding=cp1252"):
        run_mlm("mine", background="text.txt")
    Path("short.txt").write_text("The bank lends money to the firm.\n")
    with pytest.raises(InputError, match="too short for a background"):
        run_mlm("mine", background="short.txt")


@pytest.mark.slow
def test_int8_states_approximate_float32_and_are_batch_independent(model):
    from wsibench_mlm.model import MaskedModel

    try:
        int8_model = MaskedModel(find_checkpoint(SMALL_MODEL_NAME), select_hardware("int8"))
    except InputError:
        pytest.skip("needs a processor with AVX2")
    passages = [(f"The {word} by the ", "bank", " closed.") for word in WORDS]
    options = ["{target} (or even {mask})"], [[0.6, 0.8], [0.9, 1]], 5
    float32_states, int8_states = (
        masked_model.read(passages, *options)["states"].astype(float) for masked_model in (model, int8_model)
    )
    # Subtract the mean state, because the component common to all passages would mask the quantization error.
    assert (
        0.97
        < (l2_normalize(float32_states - float32_states.mean(0)) * l2_normalize(int8_states - int8_states.mean(0)))
        .sum(-1)
        .mean()
        < 1 - 1e-5
    )
    assert np.array_equal(int8_model.read(passages[2:3], *options)["states"][0], int8_states[2])


def test_masked_model_states_are_independent_of_thread_count(model, monkeypatch):
    passages = [("so " * count, "bank", " closed.") for count in range(8)]
    states = []
    for thread_count in ("1", "4"):
        monkeypatch.setenv("OMP_NUM_THREADS", thread_count)
        states.append(model.read(passages, ["{target} ({mask})"], [[0.6, 0.8], [0.9, 1]], 5)["states"])
    assert np.array_equal(*states)


def test_padded_batches_give_same_outputs(save_tiny_model, monkeypatch):
    from wsibench_mlm.model import MaskedModel

    save_tiny_model("model")
    model = MaskedModel(find_checkpoint("model"), CPU_FLOAT32)
    arguments = [("the " * count, "bank", " floods") for count in range(8)], ["{target} {mask}"], [[0, 1], [1, 1]], 5
    expected = model.read(*arguments)
    monkeypatch.setattr("wsibench.neural.batching._PADDED_DEVICES", {"cpu"})
    for name, array in model.read(*arguments).items():
        assert array == pytest.approx(expected[name], abs=1e-3), name


def test_mlm_check_with_outdated_transformers_raises(transformers, monkeypatch):
    monkeypatch.setattr("wsibench.neural.hardware.version", lambda name: "5.1.0")
    with pytest.raises(wsibench.toolkit.Unavailable, match=r"transformers>=5\.2"):
        wsibench.load_inducer("mlm").check()


def test_mlm_answers_are_independent_of_other_words(save_tiny_model):
    save_tiny_model("mine")
    inducer = wsibench.load_inducer("mlm", model="mine", precision="float32")
    single_word_result = wsibench.run(inducer, wsibench.load_dataset("demo", only=["bank.n"]))
    assert single_word_result.answers["bank.n"] == wsibench.run(inducer).answers["bank.n"]


def test_decode_whole_words_accepts_combining_marks(transformers):
    words = ["किताब", "নদী", "வங்கி", "bank"]
    assert (
        list(filter(None, decode_whole_words(make_bert_tokenizer(transformers, [*words, "##ों", "ा", "12", ","]))))
        == words
    )


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        (("the (", "bank", ") x"), "{target}", "▁the ▁( bank ) ▁x"),
        (("the ", "bank", ""), "{target} ({mask})", "▁the ▁bank ▁( <mask> )"),
        (("", "bank", " x"), "{target}", "▁bank ▁x"),
        (("x", "bank", "x"), "{target}", "▁x bank x"),
    ],
)
def test_encoder_with_sentencepiece_starts_word_only_after_space(transformers, text, pattern, expected):
    pieces = [start + piece for piece in ("the", "bank", "(", ")", "x") for start in ("", "▁")]
    vocabulary = [(piece, -1.0) for piece in ["<s>", "<pad>", "</s>", "<unk>", "▁", *pieces, "<mask>"]]
    tokenizer = transformers.XLMRobertaTokenizer(vocab=vocabulary)
    encoded = Encoder(tokenizer, InputFormat.from_model(tokenizer, None)).encode([text], pattern)[0]
    tokens = tokenizer.convert_ids_to_tokens(encoded.tokens)
    assert " ".join(tokens[1:-1]) == expected
    assert [token.lstrip("▁") for token in tokens[encoded.start : encoded.stop]] == ["bank"]


@pytest.mark.parametrize(("native", "dtype"), [(True, "bfloat16"), (False, "float32")])
def test_select_hardware_on_gpu_avoids_emulated_bfloat16(transformers, monkeypatch, native, dtype):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda: (9, 0))
    monkeypatch.setattr("wsibench.neural.hardware._has_kernels_for_gpu", lambda: True)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation=True: native or including_emulation)
    assert select_hardware() == Hardware("cuda", dtype, "sm_90")


@pytest.mark.parametrize(
    ("capability", "device"), [((7, 0), "cpu"), ((8, 9), "cuda"), ((11, 0), "cpu"), ((13, 0), "cuda")]
)
def test_select_hardware_without_kernels_for_gpu_warns_and_uses_cpu(transformers, monkeypatch, capability, device):
    warnings = []
    monkeypatch.setattr("wsibench.neural.hardware._has_kernels_for_gpu", hardware._has_kernels_for_gpu.__wrapped__)
    monkeypatch.setattr(logging.getLogger("wsibench"), "warning", lambda *arguments: warnings.append(arguments))
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda: capability)
    monkeypatch.setattr("torch.cuda.get_arch_list", lambda: ["sm_75", "sm_86", "sm_90a", "sm_120", "compute_120"])
    assert (select_hardware().device, len(warnings)) == (device, device == "cpu")


def test_model_version_after_retraining_changes(save_tiny_model):
    save_tiny_model("mymodel")
    shutil.copytree("mymodel", "elsewhere")
    original_versions, original_answers = get_model_versions("mymodel"), run_mlm("mymodel").answers
    assert original_versions == get_model_versions(str(Path("elsewhere").resolve()))
    assert (original_versions["device"], original_versions["dtype"]) == astuple(select_hardware())[:2]
    save_tiny_model("mymodel", seed=1)
    assert get_model_versions("mymodel")["model"] != original_versions["model"]
    assert run_mlm("mymodel").answers != original_answers


def test_mlm_cache_key_includes_dtype(save_tiny_model):
    save_tiny_model("mymodel")
    assert run_mlm("mymodel", precision="float32").answers != run_mlm("mymodel", precision="bfloat16").answers


@pytest.mark.slow
@pytest.mark.parametrize("is_declared", ["1", "0"], ids=["offline mode", "no connection"])
def test_load_when_offline_uses_recorded_commit(save_tiny_model, is_declared):
    """`refs/main` in the hub cache changes to `new_commit` between `versions` and `load`."""
    old_commit, new_commit, repository = "a" * 40, "b" * 40, Path("hub/models--some--model")
    weight = save_tiny_model(repository / "snapshots" / old_commit).bert.embeddings.word_embeddings.weight[1, 0].item()
    save_tiny_model(repository / "snapshots" / new_commit, seed=1)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(old_commit)
    code = f"""
import pathlib, sys, wsibench
from wsibench.toolkit import ModelLoader, find_checkpoint, select_hardware
print(wsibench.load_inducer("mlm", model="some/model").versions(wsibench.Language())["model"])
print("transformers" in sys.modules)
pathlib.Path({str(repository)!r}, "refs", "main").write_text({new_commit!r})
from wsibench_mlm.loading import load_masked_model
loader = ModelLoader(find_checkpoint("some/model"), select_hardware("float32"))
print(load_masked_model(loader, "model")[1].bert.embeddings.word_embeddings.weight[1, 0].item())
"""
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        hub_environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{non_listening_socket.getsockname()[1]}",
            "no_proxy": "127.0.0.1",
        }
        environment = os.environ | hub_environment | {"HF_HUB_OFFLINE": is_declared, "HF_HUB_CACHE": "hub"}
        process = subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
        )
    assert "Retrying" not in process.stderr
    assert process.stdout.splitlines() == [f"commit {old_commit}", "False", str(weight)], process.stderr


def test_mlm_versions_with_invalid_model_directory_raises(transformers):
    Path("texts").mkdir()
    with pytest.raises(InputError, match=r"no config\.json"):
        get_model_versions("texts")
    with pytest.raises(InputError, match="not a local directory"):
        get_model_versions("./no/such/directory")


@pytest.mark.slow
def test_cli_with_mlm_exits_without_leak_report(save_tiny_model):
    pytest.importorskip("triton", reason="only PyTorch's GPU build brings the library that reports them")
    # No other test has put this model's outputs into the cache, so it must be loaded.
    save_tiny_model("model", seed=99)
    process = run_subprocess("inducer=mlm", "inducer.model=model")
    assert process.status == 0, process.err
    assert "leaked" not in process.err


@pytest.mark.parametrize(
    ("template", "special_tokens"),
    [
        ("<s> $A </s>", {"bos_token": "<s>", "cls_token": "</s>", "sep_token": "</s>"}),  # as in XLM and FlauBERT
        ("<s> $A </s>", {"bos_token": "<s>", "eos_token": "</s>"}),
        ("$A </s> <s>", {"sep_token": "</s>", "cls_token": "<s>"}),
        ("$A", {}),
    ],
)
def test_special_tokens_come_from_tokenizer(transformers, template, special_tokens):
    import tokenizers
    import torch

    from wsibench_mlm.model import MaskedModel

    vocabulary = {token: index for index, token in enumerate(["<s>", "</s>", "<pad>", "<unk>", "<mask>", *WORDS])}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        template, special_tokens=[("<s>", 0), ("</s>", 1)]
    )
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, mask_token="<mask>", **special_tokens)
    tokenizer.save_pretrained("xlm")
    config = transformers.XLMConfig(vocab_size=len(vocabulary), emb_dim=16, n_layers=2, n_heads=2)
    transformers.XLMWithLMHeadModel(config).save_pretrained("xlm")

    model = MaskedModel(find_checkpoint("xlm"), CPU_FLOAT32)
    outputs = model.read([("the ", "bank", " floods")], ["{target} {mask}"], [[1, 1], [1, 1]], 3)
    encoded = tokenizer("the bank <mask> floods", return_special_tokens_mask=True)
    with torch.no_grad():
        expected = model.model(torch.tensor([encoded["input_ids"]]), output_hidden_states=True)
    states = l2_normalize(expected.hidden_states[-1][0].numpy())[np.logical_not(encoded["special_tokens_mask"])]
    logits = expected.logits[0, encoded["input_ids"].index(vocabulary["<mask>"])].numpy()
    assert outputs["states"][0] == pytest.approx(states[1:3], abs=1e-3)
    assert outputs["token_means"][0, 0] == pytest.approx(states.mean(0), abs=1e-3)
    assert outputs["logits"][0] == pytest.approx(logits[outputs["substitutes"][0]], abs=1e-4)


def test_instruction_set_is_in_record_and_cache_key(save_tiny_model, monkeypatch, empty_cache):
    import torch

    save_tiny_model("model")
    records, entry_counts = [], []
    for capability in ("AVX2", "AVX2", "DEFAULT"):
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda capability=capability: capability)
        records.append(run_mlm("model").record)
        entry_counts.append(len(list(empty_cache.glob("masked-model/*/"))))
    assert [record.plan.versions["instruction_set"].split()[0] for record in records] == ["AVX2", "AVX2", "DEFAULT"]
    assert records[0].plan.predictions_key == records[1].plan.predictions_key != records[2].plan.predictions_key
    assert entry_counts == [2, 2, 3]
