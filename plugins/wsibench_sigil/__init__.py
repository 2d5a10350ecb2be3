"""SIGIL (Neill 2002) and our refinement of it. docs/sigil.md and docs/sigil_plus.md give the methods."""

from pathlib import Path

import wsibench
from wsibench_sigil.plus import SigilPlus
from wsibench_sigil.sigil import Sigil

__all__ = ["Sigil", "SigilPlus"]


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("sigil", Sigil)
    registry.inducer("sigil_plus", SigilPlus)
    registry.preset(Path(__file__).with_name("sigil_tuned.yaml"))
