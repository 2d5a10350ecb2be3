"""The layout options of tables and figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wsibench.errors import make_unknown_choice_error, require

WIDTHS_CM = {"column": 7.7, "article": 12.1, "page": 16.0}
"""The width of a column of an ACL paper, of the text of a plain `article`, and of an ACL page."""

UNCERTAINTIES = ("sd", "ci", "none")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Each field is the flag of `wsibench leaderboard` of the same name."""

    verbose: bool = False
    reference: str | None = None
    """The row that the others are tested against."""
    uncertainty: str = "sd"
    no_marks: bool = False
    drop: Sequence[str] = ()
    caption: str | None = None
    label: str | None = None
    width: str | None = None
    option: str | None = None
    """The option on the horizontal axis of a figure."""

    def __post_init__(self) -> None:
        require(not isinstance(self.drop, str), f"drop takes a list of columns, such as [{self.drop!r}]")
        if self.uncertainty not in UNCERTAINTIES:
            raise make_unknown_choice_error("uncertainty", self.uncertainty, UNCERTAINTIES)
        if self.width is not None and self.width not in WIDTHS_CM:
            raise make_unknown_choice_error("width", self.width, WIDTHS_CM)
        require(
            self.label is None or re.fullmatch(r"[\w:./+-]+", self.label, re.ASCII),
            f"a label may contain only letters, digits and _:./+-, as in tab:main, but it is {self.label!r}",
        )
