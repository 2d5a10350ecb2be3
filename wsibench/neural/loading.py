"""Load a pretrained model from its checkpoint, and verify that it is complete."""

from collections.abc import Callable
from typing import Any

lazy import torch
lazy import transformers
lazy from safetensors import SafetensorError

from wsibench.cache.hashing import hash_values
from wsibench.errors import InputError, require
from wsibench.neural.checkpoint import Checkpoint
from wsibench.neural.hardware import Hardware
lazy from wsibench.neural.int8 import quantise_encoder


class ModelLoader:
    """Loads the parts of a pretrained model. It raises `InputError` if one is missing or corrupt.

    Parameters
    ----------
    checkpoint : Checkpoint
        The model. Its missing files are downloaded.
    hardware : Hardware
        The device and the dtype for which the model is loaded.
    """

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._name, self._directory, self._hardware = checkpoint.name, checkpoint.download(), hardware
        self.dtype = torch.float32 if hardware.dtype == "int8" else getattr(torch, hardware.dtype)
        """The PyTorch dtype in which the weights must be loaded."""

    def load(self, factory: Callable[..., Any], **options: Any) -> Any:
        """Return `factory(directory, **options)`, where `factory` is, for example, `AutoConfig.from_pretrained`."""
        try:
            return factory(str(self._directory), local_files_only=True, **options)
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot load the model {self._name!r}: {cause}") from None

    def load_tokenizer(self) -> Any:
        """Return the model's tokeniser."""
        return self.check_tokenizer(self.load(transformers.AutoTokenizer.from_pretrained))

    def check_tokenizer(self, tokenizer: Any) -> Any:
        """Return `tokenizer`, unless it is the placeholder that `transformers` creates if its files are missing."""
        require(
            len(tokenizer) > len(tokenizer.all_special_tokens) + 1,
            f"{self._name} has no tokeniser files. Download them, or save the tokeniser in the model's directory",
        )
        return tokenizer

    def load_model(self, auto_class: Any, **options: Any) -> tuple[Any, bool]:
        """Return the model as an instance of `auto_class`, and whether the checkpoint has its head's weights."""
        model, loading_info = self.load(
            auto_class.from_pretrained, dtype=self.dtype, output_loading_info=True, **options
        )
        # The library fills missing weights with random values, which must never affect a prediction.
        missing_keys = sorted(key for key in loading_info["missing_keys"] if not key.startswith("pooler."))
        encoder_prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
        for key in missing_keys:
            require(not key.startswith(encoder_prefix), f"{self._name} is incomplete: it has no weights for {key}")
        return model, not missing_keys

    def prepare_model(self, model: Any, encoder: Any, tokenizer: Any) -> str:
        """Move `model` to the device and, for int8, quantise its `encoder`. Return the fingerprint of `encoder`."""
        fingerprint = compute_model_fingerprint(encoder)
        model.eval()
        if self._hardware.dtype == "int8":
            quantise_encoder(encoder, tokenizer)
        model.to(self._hardware.device)
        return fingerprint


def compute_model_fingerprint(encoder: Any) -> str:
    """Return a hash of a few weights from every part of `encoder`, except for the pooler, which may be random.

    Copies of a model have the same fingerprint, whatever their name and file format, and whether they were loaded
    as float32 or bfloat16. A fine-tuned model has a different one.
    """
    parameters = (weights for name, weights in encoder.named_parameters() if not name.startswith("pooler."))
    return hash_values(sorted(weights.flatten()[:64].to(torch.bfloat16).tolist() for weights in parameters))
