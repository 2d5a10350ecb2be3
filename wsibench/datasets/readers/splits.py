"""Select one split of a user's dataset, by the names of its files or by a table's column."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from wsibench.errors import InputError, format_truncated_list, make_unknown_choice_error
from wsibench.io.diagnostics import WarningCounter
from wsibench.io.files import File

_STANDARD_SPLITS = ("train", "training", "dev", "development", "val", "valid", "validation", "trial", "test")


@dataclass
class SplitFilter:
    """Selects the files and rows of `requested_split`, or all of them if it is None."""

    requested_split: str | None = None
    _seen_splits: dict[str, None] = field(default_factory=dict)
    _warning_counter: WarningCounter = field(default_factory=WarningCounter)
    _skipped_files: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.requested_split = self.requested_split and self.requested_split.strip().lower()

    def select_files(self, files: list[File], root: Path) -> list[File]:
        """Return the files whose file or directory name contains the split, or all `files` if none does."""
        path_tokens = [_tokenize_path(file, root) for file in files]
        self._seen_splits.update(
            dict.fromkeys(name for file_tokens in path_tokens for name in _STANDARD_SPLITS if name in file_tokens)
        )
        if not self.requested_split or not any(self.requested_split in tokens for tokens in path_tokens):
            return files
        self._seen_splits[self.requested_split] = None
        self._skipped_files = [
            candidate.uncompressed_path.name
            for candidate, tokens in zip(files, path_tokens, strict=True)
            if not tokens & {*self._seen_splits}
        ]
        return [file for file, tokens in zip(files, path_tokens, strict=True) if self.requested_split in tokens]

    def should_keep_row(self, cell: str | None, where: str) -> bool:
        """Return whether to keep a row, given its cell in the column `split`, or None if there is no such column."""
        if cell is None:
            return True
        if name := cell.strip().lower():
            self._seen_splits[name] = None
        elif self.requested_split:
            self._warning_counter.add("named no split, and did not count", where)
        return not self.requested_split or name == self.requested_split

    def collect_notes(self, path: Path) -> list[str]:
        """Return the notes for the user, after all files are read. Raise InputError if the split does not exist."""
        if not self.requested_split:
            if len(self._seen_splits) < 2:
                return []
            return [
                f"the splits {format_truncated_list(self._seen_splits, 6)} were read together; dataset.split "
                "chooses one"
            ]
        if not self._seen_splits:
            raise InputError(
                f"{path}: has no split {self.requested_split!r}. Name a file after it, or add a column `split`"
            )
        if self.requested_split not in self._seen_splits:
            raise make_unknown_choice_error(f"split of {path}", self.requested_split, self._seen_splits)
        notes = self._warning_counter.format_notes()
        if self._skipped_files:
            notes.append(f"these files name no split, and were not read: {format_truncated_list(self._skipped_files)}")
        return notes


def _tokenize_path(file: File, root: Path) -> set[str]:
    """Return the tokens in the file's path below `root`, or in its name if `root` is a glob or the file itself."""
    path = PurePath(str(file))
    if path != root and path.is_relative_to(root):
        parts = path.relative_to(root).parts
    elif root.exists():
        parts = (path.name,)
    else:
        parts = tuple(part for part in path.parts if part not in root.parts)
    names = {piece for part in parts for piece in (part, part.partition(".")[0], *re.split(r"[\W_]+", part))}
    return {name.lower() for name in names}
