"""Select the device and the dtype with which a model runs."""

import logging
import os
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import Literal

lazy import torch

from wsibench.errors import Unavailable, require

Precision = Literal["auto", "float32", "bfloat16", "int8"]
_KERNEL_EXTENSIONS = (
    *("avx2", "avx512_f", "avx512_vnni", "avx512_bf16", "avx_vnni", "amx_int8", "amx_bf16", "avx10_2"),
    *("neon", "sve", "sve2", "bf16", "i8mm"),
)
"""The CPU extensions by which oneDNN and MKL choose their matrix kernels."""
_KERNEL_VARIABLES = ("ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS")


@dataclass(frozen=True)
class Hardware:
    """Where and how a model runs. `select_hardware` returns it. Each field affects the rounding of the outputs."""

    device: str
    dtype: str
    instruction_set: str


def check_neural_extra() -> None:
    """Raise `Unavailable` if the libraries that run pretrained models are not installed."""
    is_installed = all(map(find_spec, ("torch", "transformers", "sentence_transformers")))
    # Before version 5.2, threads that share a model mix up its hidden states.
    if not is_installed or version("transformers").startswith(("4.", "5.0.", "5.1.")):
        raise Unavailable(
            "pretrained models need the extra `neural`, with transformers>=5.2 (`pip install 'wsibench[neural]'`)"
        )


def select_hardware(precision: Precision = "auto") -> Hardware:
    """Return a GPU if one is available, and otherwise the CPU.

    Parameters
    ----------
    precision : {"auto", "float32", "bfloat16", "int8"}
        The dtype. `auto` selects the fastest that the device supports. `int8` always selects the CPU.
    """
    device, dtype = _select_device_and_dtype(precision)
    return Hardware(device, dtype, _get_instruction_set(device))


def _select_device_and_dtype(precision: Precision) -> tuple[str, str]:
    has_int8 = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2", False)
    if precision == "int8":
        require(has_int8, "precision=int8 needs an Intel or AMD processor with AVX2. Use precision=auto")
        return "cpu", "int8"
    if torch.cuda.is_available() and _has_kernels_for_gpu():
        # Emulated bfloat16 is slower than float32, so it is chosen only if the GPU supports it natively.
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        device, fastest_dtype = "cuda", "bfloat16" if has_bfloat16 else "float32"
    elif torch.backends.mps.is_available():
        device, fastest_dtype = "mps", "float32"
    else:
        device, fastest_dtype = "cpu", "int8" if has_int8 else "float32"
    return device, fastest_dtype if precision == "auto" else precision


@cache
def _has_kernels_for_gpu() -> bool:
    """Return whether this build of PyTorch can run on the GPU's architecture, and log a warning if it cannot."""
    capability, architectures = torch.cuda.get_device_capability(), torch.cuda.get_arch_list()
    targets = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(architectures))
    # Machine code (sm) runs on later GPUs of its major version, and PTX (compute) on all later GPUs. ROCm has neither.
    has_kernels = not targets or any(
        (int(major), int(minor)) <= capability and (kind == "compute" or int(major) == capability[0])
        for kind, major, minor in targets
    )
    if not has_kernels:
        logging.getLogger("wsibench").warning(
            "this build of PyTorch supports %s, but the GPU is sm_%d%d, so the CPU is used. Install a build for it",
            ", ".join(architectures),
            *capability,
        )
    return has_kernels


def _get_instruction_set(device: str) -> str:
    """Return the instruction set that kernels use on `device`. It affects rounding, which int8 amplifies."""
    if device == "cuda":
        return "sm_{}{}".format(*torch.cuda.get_device_capability())
    if device != "cpu":
        return device
    capabilities = torch.cpu.get_capabilities()
    extensions = [name for name in _KERNEL_EXTENSIONS if capabilities.get(name)]
    limits = [f"{name}={os.environ[name]}" for name in _KERNEL_VARIABLES if os.environ.get(name)]
    return f"{torch.backends.cpu.get_cpu_capability()} ({', '.join([*extensions, *limits])})"
