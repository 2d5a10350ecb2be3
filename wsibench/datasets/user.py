"""`dataset=file` reads the user's own instances, in any format that wsibench supports."""

from dataclasses import dataclass, field, fields, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from wsibench.datasets.dataset import Dataset, DatasetSource, list_instances, replace_instances
from wsibench.datasets.loading import finish_loading
from wsibench.datasets.readers.coarsewsd import is_coarsewsd, read_coarsewsd
from wsibench.datasets.readers.splits import SplitFilter
from wsibench.datasets.readers.usage_graphs import is_usage_graph, read_usage_graphs
from wsibench.datasets.readers.xml_instances import read_xml
from wsibench.datasets.tables.reader import COLUMNS, TableReader
from wsibench.datasets.values import normalize_nfc
from wsibench.errors import format_truncated_list, make_unknown_choice_error, require
from wsibench.io import files
from wsibench.io.diagnostics import WarningCounter
from wsibench.io.file_groups import PATH_GROUPINGS, derive_groups_from_paths
from wsibench.io.files import File
from wsibench.metrics.flags import find_key_flags
from wsibench.metrics.keys import has_graded_labels, read_key
from wsibench.metrics.matching import match_key, select_labelled_instances
from wsibench.metrics.period_change import sort_periods

_UNIFIED_DATA_SUFFIX, _UNIFIED_KEY_SUFFIX = ".data.xml", ".gold.key.txt"


@dataclass
class FileDataset(DatasetSource):
    """Your own table, XML file or directory."""

    path: Path
    """The file, directory, zip archive or glob that contains the instances."""
    key: Path | None = None
    """A key file with the gold labels, which replace any labels in the instances' own files."""
    columns: dict[str, str | None] = field(default_factory=lambda: dict.fromkeys(COLUMNS))
    """Your names for a table's columns, as in `dataset.columns.word=Term`."""
    encoding: str | None = None
    """The encoding of the files, such as `cp1252` or `utf-16`; by default it is UTF-8, or what an XML file declares."""
    sheet: str | None = None
    """The worksheet to read, if a workbook has several that contain instances."""
    split: str | None = None
    """The split to read, such as `dev`, as named by the files or by a table's column `split`."""
    word: str | None = None
    """The word of every row, such as `mill.n`, for a concordance or another table with no column of words."""
    weights: bool | None = None
    """Whether the number in a sense such as `a/2` is a weight; by default it is inferred, and required if ambiguous."""
    ignore_case: bool | None = None
    """Whether a table's words or senses that differ only in case are the same; required if there are any."""
    public: bool = False
    """Whether the gold labels are public, so that stored results and published pages may show them."""
    group: str | None = None
    """What identifies periods or sub-corpora: `folder`, `file`, or the name of a column; by default `group`."""

    def load(self) -> Dataset:
        dataset, table_reader = self._prepare_reading("file")
        dataset.variant = f"{self.path.name or self.path.resolve().name} {self.split or ''}".strip()
        input_files = list(files.find_files(self.path, dataset.notes))
        keys, split = self._get_key_files(), table_reader.split
        if is_coarsewsd(input_files):
            dataset.split = dataset.split or "test"
            read_coarsewsd(input_files, dataset, self.split or "test", table_reader.encoding)
        else:
            if is_usage_graph(input_files):
                read_usage_graphs(split.select_files(input_files, self.path.expanduser()), dataset, table_reader)
            else:
                selected_files = split.select_files(
                    self._filter_instance_files(input_files, dataset), self.path.expanduser()
                )
                self._read_files(selected_files, dataset, table_reader)
                keys = keys or _find_unified_keys(selected_files, dataset)
            dataset.notes += split.collect_notes(self.path)
        self._finish_reading(dataset, keys, table_reader.encoding)
        return dataset

    def _prepare_reading(self, name: str) -> tuple[Dataset, TableReader]:
        """Return an empty dataset called `name`, and a table reader with these options."""
        split = SplitFilter(self.split)
        columns = self.columns if self.group in (None, *PATH_GROUPINGS) else self.columns | {"group": self.group}
        table_reader = TableReader(
            columns, self.encoding or "utf-8", self.sheet, self.word, self.weights, self.ignore_case, split
        )
        return Dataset(name, public=self.public, split=split.requested_split or ""), table_reader

    def _get_key_files(self) -> list[File]:
        return [File(self.key.expanduser())] if self.key else []

    def _finish_reading(self, dataset: Dataset, keys: list[File], encoding: str) -> None:
        """Validate the instances of `dataset`, and set its groups, the gold labels in `keys` and its primary metric."""
        require(dataset.words, f"{self.path}: contains no instance")
        if self.group in PATH_GROUPINGS:
            _assign_groups_by_path(dataset, self.group)
        require(
            not self.group or dataset.get_groups(),
            f"{self.path}: no instance has the group {self.group!r}; set dataset.group to a column, folder or file",
        )
        if keys:
            attach_keys(dataset, keys, encoding)
        _warn_unscored(dataset)
        if len(groups := dataset.get_scored_groups()) > 2:
            dataset.notes.append(
                "change_spearman needs two groups. period_change_spearman takes the dataset's as periods, in this "
                f"order: {format_truncated_list(sort_periods(groups), 6)}"
            )
        if has_graded_labels(dataset.gold):
            dataset.headline = "fuzzy_avg"

    def _filter_instance_files(self, input_files: list[File], dataset: Dataset) -> list[File]:
        """Return `input_files` without key files and documentation."""
        if len(input_files) == 1:
            return input_files
        instance_files, skipped_names = [], []
        for file in input_files:
            name = file.uncompressed_path.name
            if name.endswith(_UNIFIED_KEY_SUFFIX) or (
                self.key and file.path.resolve() == self.key.expanduser().resolve()
            ):
                continue
            if name.lower().startswith(("readme", "licen")) or file.suffix in (".key", ".dtd", ".xsd", ".md", ".pdf"):
                skipped_names.append(name)
            else:
                instance_files.append(file)
        if skipped_names:
            dataset.notes.append(f"these files were not read as instances: {format_truncated_list(skipped_names)}")
        return instance_files

    def _read_files(self, input_files: list[File], dataset: Dataset, table_reader: TableReader) -> None:
        for is_xml, group in groupby(input_files, _is_xml):
            if is_xml:
                read_xml(group, dataset, self.encoding, answers=not self.key)
            else:
                table_reader.read(group, dataset)


def read_dataset(path: str | Path, **options: Any) -> Dataset:
    """Read a dataset in any format that `dataset=file` takes. A dataset plugin may call this in its `load`.

    Parameters
    ----------
    path : str or Path
        A table, an XML file, or a directory, zip archive or glob of them.
    **options
        The other options of `dataset=file`, such as `key`, `columns`, `encoding`, `split` and `public`.

    Returns
    -------
    Dataset
        Its name is `file`. A plugin sets `name`, and may set `language` and `headline`, before it returns it.

    Raises
    ------
    InputError
        If the files cannot be read, or an option is unknown.
    """
    valid_names = [option.name for option in fields(FileDataset)]
    for name in options:
        if name not in valid_names:
            raise make_unknown_choice_error("option of read_dataset", name, valid_names)
    if options.get("key"):
        options["key"] = Path(options["key"])
    source = FileDataset(Path(path), **options)
    return finish_loading(source.load(), source)


def _assign_groups_by_path(dataset: Dataset, group_by: str) -> None:
    """Set each instance's group to the name of its directory or file; `group_by` is `folder` or `file`."""
    file_names = list({instance.location[0] for instance in list_instances(dataset)})
    groups = dict(zip(file_names, map(normalize_nfc, derive_groups_from_paths(file_names, group_by)), strict=True))
    replace_instances(dataset, lambda instance: replace(instance, group=groups[instance.location[0]]))


def _is_xml(file: File) -> bool:
    if file.suffix in (".xml", ".csv", ".tsv"):
        return file.suffix == ".xml"
    # The bytes that are skipped are byte order marks, whitespace and the NUL bytes of UTF-16.
    return next(file.iter_blocks(), b"").lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def _find_unified_keys(input_files: list[File], dataset: Dataset) -> list[File]:
    """Return each `NAME.gold.key.txt` in the same directory as a `NAME.data.xml`, as in the unified WSD format."""
    keys = []
    for file in input_files:
        if str(file).endswith(_UNIFIED_DATA_SUFFIX):
            if file.archive:
                member = file.member.removesuffix(_UNIFIED_DATA_SUFFIX) + _UNIFIED_KEY_SUFFIX
                if member in file.archive.namelist():
                    keys.append(File(file.path, file.archive, member))
            elif (path := Path(str(file).removesuffix(_UNIFIED_DATA_SUFFIX) + _UNIFIED_KEY_SUFFIX)).is_file():
                keys.append(File(path))
    if keys:
        dataset.notes.append(
            f"the gold labels come from {format_truncated_list([key.uncompressed_path.name for key in keys])}"
        )
    return keys


def attach_keys(dataset: Dataset, keys: list[File], encoding: str) -> None:
    """Replace `dataset.gold` with the labels in `keys`, in the order of the keys."""
    dataset.gold = {}
    for file in keys:
        key = read_key(file, encoding, option="dataset.encoding")
        match, (flags, notes) = match_key(key, dataset.words), find_key_flags(key)
        dataset.notes += [*match.notes, *notes]
        for word, labels in select_labelled_instances(match.key, flags).items():
            for id, weights in labels.items():
                if id in dataset.words[word]:
                    dataset.gold.setdefault(word, {})[id] = weights
    require(dataset.gold, f"{keys[0]}: assigns a sense to none of the instances")


def _warn_unscored(dataset: Dataset) -> None:
    """Add notes on instances with empty text, and on unlabelled instances unless all are unlabelled."""
    warning_counter = WarningCounter("instance")
    for word, instances in dataset.words.items():
        for instance in instances.values():
            if dataset.gold and instance.id not in dataset.gold.get(word, ()):
                warning_counter.add("had no label, and will not be scored", instance.where, word)
            if not instance.text.strip():
                warning_counter.add("had an empty context, so no inducer can determine the sense", instance.where, word)
    dataset.notes += warning_counter.format_notes()
