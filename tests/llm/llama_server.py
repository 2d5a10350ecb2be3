"""Serve a small instruction-tuned model on loopback with llama.cpp."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import requests

from wsibench.toolkit import find_checkpoint

MODEL_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
STARTUP_TIMEOUT_SECONDS = 120


def convert_to_gguf(path):
    """Write the Llama checkpoint `MODEL_NAME` in llama.cpp's format. Its packages do not include the converter."""
    import gguf
    from safetensors.torch import load_file

    directory = find_checkpoint(MODEL_NAME).download()
    config, tokenizer, tokenizer_config = (
        json.loads((directory / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary, special_tokens = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if token in special_tokens else "NORMAL"] for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(tokenizer_config["chat_template"])

    names, head_size = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]), 64
    for name, tensor in load_file(directory / "model.safetensors").items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates adjacent dimensions, and transformers the two halves of a head.
            tensor = tensor.unflatten(0, (-1, 2, head_size // 2)).transpose(1, 2).flatten(0, 2)
        array = tensor.float().numpy()
        writer.add_tensor(names.get_name(name, [".weight"]), array.astype("float16") if array.ndim == 2 else array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def start_llama_server(model_path):
    """Yield the base URL of a running `llama-server`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, log_path = f"http://127.0.0.1:{port}", Path(model_path).with_suffix(".log")
    options = {"--model": model_path, "--host": "127.0.0.1", "--port": port, "--parallel": 2, "--ctx-size": 16384}
    command = ["llama-server", "--threads", "1", *(str(part) for option in options.items() for part in option)]
    with log_path.open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
            while not is_ready(url):
                assert process.poll() is None and time.monotonic() < deadline, log_path.read_text()
                time.sleep(0.2)
            yield f"{url}/v1"
        finally:
            process.kill()


def is_ready(url):
    with requests.Session() as session:
        session.trust_env = False
        try:
            return session.get(f"{url}/health", timeout=5).ok
        except requests.RequestException:
            return False
