"""Read a dataset from a pandas or Polars frame, with the table reader and the options of `dataset=file`."""

from dataclasses import dataclass, field
from pathlib import Path

from wsibench.cache.hashing import hash_values
from wsibench.datasets.dataset import Dataset
from wsibench.datasets.loading import finish_loading
from wsibench.datasets.user import FileDataset
from wsibench.errors import require
from wsibench.io.file_groups import PATH_GROUPINGS
from wsibench.io.frames import FRAME_NAME, Frame, FrameTable


@dataclass
class FrameOptions(FileDataset):
    """The options of `dataset=file` that apply to a frame."""

    path: Path = field(default=Path(FRAME_NAME), init=False)
    sheet: str | None = field(default=None, init=False)

    def read_frame(self, frame: Frame) -> Dataset:
        """Return the dataset in `frame`. Its `variant` is a hash, so that different frames have different titles."""
        require(
            self.group not in PATH_GROUPINGS,
            f"group={self.group!r} needs files. To use a frame's column, pass columns={{'group': {self.group!r}}}",
        )
        dataset, table_reader = self._prepare_reading(FRAME_NAME)
        table_reader.read([FrameTable(frame)], dataset)
        dataset.notes += table_reader.split.collect_notes(self.path)
        self._finish_reading(dataset, self._get_key_files(), table_reader.encoding)
        dataset.variant = hash_values(dataset.compute_checksum(), dataset.compute_text_checksum())[:8]
        return finish_loading(dataset, self)


def resolve_dataset(dataset: Dataset | Frame) -> Dataset:
    """Return a dataset unchanged, or read a frame with the default options. Raise InputError for any other value."""
    return dataset if isinstance(dataset, Dataset) else FrameOptions().read_frame(dataset)
