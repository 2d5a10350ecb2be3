"""The public datasets, which are downloaded on first use."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

from wsibench.cache import download
from wsibench.datasets.dataset import Dataset, DatasetSource, Entrant, replace_instances
from wsibench.datasets.folds import load_semeval2010_folds
from wsibench.datasets.readers.coarsewsd import read_coarsewsd
from wsibench.datasets.readers.source_marks import remove_source_markup
from wsibench.datasets.readers.usage_graphs import read_usage_graphs
from wsibench.datasets.readers.xml_instances import read_xml
from wsibench.datasets.semeval_lemmas import exclude_semeval_lemmas
from wsibench.datasets.tables.reader import TableReader
from wsibench.datasets.user import attach_keys
from wsibench.errors import make_unknown_choice_error
from wsibench.io import files
from wsibench.metrics.catalog import SECONDARY_METRICS, SEVEN_METRICS
from wsibench.metrics.keys import read_key

_POS_BY_SUBSET = {"nouns": "n", "verbs": "v", "adjectives": "j"}


@dataclass
class NamedDataset(DatasetSource):
    """The base class of the public datasets."""

    split: str = "test"
    """The part of the data to use: `test`, or `dev` for choosing methods and parameters, where there is one."""
    subset: str = "all"
    """The subset to score, such as `nouns` or `verbs`, where the dataset has subsets."""

    name: ClassVar[str]
    headline: ClassVar[str]
    scores: ClassVar[tuple[str, ...]] = ()
    sizes: ClassVar[dict[str, tuple[int, int]]]
    """The numbers of words and instances in each split."""
    subsets: ClassVar[tuple[str, ...]] = tuple(_POS_BY_SUBSET)
    language: ClassVar[str] = "en"
    terms = "none stated"

    def __post_init__(self) -> None:
        if self.split not in self.sizes:
            raise make_unknown_choice_error(f"split of {self.name}", self.split, self.sizes)
        if self.subset not in ("all", *self.subsets):
            raise make_unknown_choice_error(f"subset of {self.name}", self.subset, ("all", *self.subsets))

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        """Add the instances in the downloaded files to the dataset."""
        raise NotImplementedError

    def load(self) -> Dataset:
        variant = " ".join(part for part in (self.split, self.subset) if part not in ("test", "all"))
        dataset = Dataset(
            self.name,
            language=self.language,
            headline=self.headline,
            variant=variant,
            subset=self.subset,
            public=True,
            scores=self.scores,
            split=self.split,
        )
        self.read([file for path in download.fetch(self.name) for file in files.find_files(path)], dataset)
        if pos := _POS_BY_SUBSET.get(self.subset):
            return dataset.select_words(word for word in dataset.words if dataset.get_lemma_and_pos(word)[1] == pos)
        return dataset

    def entrants(self) -> list[Entrant]:
        rows = [line.split("\t") for line in (download.DATA_DIRECTORY / "entrants.tsv").read_text().splitlines()]
        names = {
            file: (name, mapping == "mapped") for dataset_name, file, name, mapping in rows if dataset_name == self.name
        }
        paths = download.fetch(f"{self.name}-published") if names else []
        return [Entrant(names[path.name][0], path, names[path.name][1]) for path in paths]


@dataclass
class EnglishDevDataset(NamedDataset):
    """The base class of the public datasets that have an English dev split."""

    without_semeval_lemmas: bool = field(default=False, kw_only=True)
    """Exclude every word whose lemma is a target of SemEval-2010 or SemEval-2013, so that tuning never sees it."""

    def load(self) -> Dataset:
        dataset = super().load()
        return exclude_semeval_lemmas(dataset) if self.without_semeval_lemmas else dataset


def _find_by_suffix(input_files: list[files.File], suffix: str) -> files.File:
    return next(file for file in input_files if str(file).endswith(suffix))


def _read_xml_files(input_files: list[files.File], dataset: Dataset, suffix: str = ".xml") -> None:
    read_xml([file for file in input_files if file.suffix == suffix], dataset)


@dataclass
class SemEval2013(NamedDataset):
    """SemEval-2013 task 13: graded senses of nouns, verbs and adjectives."""

    name = "semeval2013"
    headline = "fuzzy_avg"
    scores = SEVEN_METRICS
    sizes: ClassVar = {"test": (50, 4664)}
    subsets = (*_POS_BY_SUBSET, "single-sense", "multi-sense", "spoken", "written")
    credit = "Jurgens and Klapaftis 2013; OANC text"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        _read_xml_files(input_files, dataset)
        dataset.gold = dict(read_key(_find_by_suffix(input_files, "all.key")))
        # The organisers dropped eight of the file's instances. Other subsets restrict only the gold labels.
        for word, instances in dataset.words.items():
            dataset.words[word] = {id: instances[id] for id in instances if id in dataset.gold[word]}
        if self.subset != "all":
            dataset.gold = dict(read_key(_find_by_suffix(input_files, self.subset.replace("-", "") + ".key")))


@dataclass
class SemEval2010(NamedDataset):
    """SemEval-2010 task 14: nouns and verbs with OntoNotes senses."""

    name = "semeval2010"
    headline = "hard_avg"
    scores = (*SECONDARY_METRICS["hard_avg"], "supervised_recall")
    sizes: ClassVar = {"test": (100, 8915)}
    subsets = ("nouns", "verbs")
    credit = "Manandhar, Klapaftis, Dligach and Pradhan 2010; OntoNotes"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        _read_xml_files(input_files, dataset)
        dataset.gold = dict(read_key(_find_by_suffix(input_files, "all.key")))
        dataset.folds = load_semeval2010_folds()


@dataclass
class CoarseWSD20(EnglishDevDataset):
    """CoarseWSD-20: homonymous nouns in Wikipedia. Its training split is `dev`."""

    name = "coarsewsd20"
    headline = "entropy_reduction_adjusted"
    sizes: ClassVar = {"test": (20, 10196), "dev": (20, 23370)}
    subsets = ()
    credit = "Loureiro, Rezaee, Pilehvar and Camacho-Collados 2021"
    terms = "CC BY-NC 4.0"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        read_coarsewsd(input_files, dataset, "train" if self.split == "dev" else "test")


@dataclass
class SemCorWSI(EnglishDevDataset):
    """SemCor-WSI: words at their natural frequencies. Over half have one sense."""

    name = "semcor-wsi"
    headline = "bcubed"
    sizes: ClassVar = {"test": (1287, 15445), "dev": (1271, 15308)}
    credit = "Mosolova, Candito and Ramisch 2025; SemCor"
    terms = "SemCor licence"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        table = _find_by_suffix(input_files, f"dataset/semcorwsi_dataset_all_{self.split}.csv")
        TableReader(ignore_case=False).read([table], dataset)


@dataclass
class LineHardServe(EnglishDevDataset):
    """line, hard, serve and interest: four words with thousands of instances each."""

    split: str = "dev"
    """The part of the data to use; all of this dataset is `dev`."""

    name = "line-hard-serve"
    headline = "entropy_reduction_adjusted"
    sizes: ClassVar = {"dev": (4, 15225)}
    credit = "distributed by Ted Pedersen, through NLTK"
    terms = "with permission"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        _read_xml_files(input_files, dataset, ".pos")


def _read_lexical_sample(input_files: list[files.File], dataset: Dataset) -> None:
    # The <answer> elements of Senseval-2 name coarser groups of senses than its key does.
    read_xml([file for file in input_files if file.suffix == ".xml"], dataset, answers=False)
    remove_source_markup(dataset)
    attach_keys(dataset, [_find_by_suffix(input_files, ".key")], "utf-8")
    # The readers' notes concern the markup and the key's spelling of words, both of which are handled here.
    dataset.notes.clear()


@dataclass
class Senseval2(EnglishDevDataset):
    """Senseval-2 English lexical sample, training part: fine WordNet senses, like those of SemEval-2013."""

    split: str = "dev"
    """The part of the data to use; all of this dataset is `dev`."""

    name = "senseval2"
    headline = "fuzzy_avg"
    scores = SEVEN_METRICS
    sizes: ClassVar = {"dev": (73, 8611)}
    credit = "Kilgarriff 2001; Palmer, Fellbaum, Cotton, Delfs and Dang 2001; BNC and Penn Treebank text"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        _read_lexical_sample(input_files, dataset)


@dataclass
class SemEval2007(EnglishDevDataset):
    """SemEval-2007 task 17 lexical sample, test part: OntoNotes senses, like those of SemEval-2010."""

    split: str = "dev"
    """The part of the data to use; all of this dataset is `dev`."""

    name = "semeval2007"
    headline = "hard_avg"
    sizes: ClassVar = {"dev": (100, 4851)}
    subsets = ("nouns", "verbs")
    credit = "Pradhan, Loper, Dligach and Palmer 2007; OntoNotes"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        _read_lexical_sample(input_files, dataset)


@dataclass
class DwugEn(NamedDataset):
    """DWUG EN: word usage graphs over two centuries of English."""

    name = "dwug-en"
    headline = "ari"
    sizes: ClassVar = {"test": (46, 9107)}
    subsets: ClassVar[tuple[str, ...]] = ("nouns", "verbs")
    credit = "Schlechtweg, Tahmasebi, Hengchen, Dubossarsky and McGillivray 2021"
    terms = "none in this copy"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        read_usage_graphs(input_files, dataset, TableReader())


@dataclass
class DwugDe(DwugEn):
    """DWUG DE 2.3.0: word usage graphs over two centuries of German."""

    name = "dwug-de"
    sizes: ClassVar = {"test": (50, 9125)}
    subsets = tuple(_POS_BY_SUBSET)
    language = "de"


@dataclass
class DwugSv(NamedDataset):
    """DWUG SV: word usage graphs over two centuries of Swedish, without the noise cluster."""

    split: str = "dev"
    """The part of the data to use; all of this dataset is `dev`."""

    name = "dwug-sv"
    headline = "ari"
    sizes: ClassVar = {"dev": (44, 7534)}
    subsets = ()
    language = "sv"
    credit = DwugEn.credit
    terms = DwugEn.terms

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        _read_period_tables(input_files, dataset, {"old.tsv": "1790-1830", "new.tsv": "1895-1903"})


@dataclass
class DwugDeSense(NamedDataset):
    """DWUG DE Sense: the uses of `dwug-de`'s words on whose dictionary sense three annotators agreed."""

    name = "dwug-de-sense"
    headline = "ari"
    sizes: ClassVar = {"test": (24, 826)}
    subsets = ()
    language = "de"
    credit = "Schlechtweg and colleagues"
    terms = DwugEn.terms

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        _read_period_tables(input_files, dataset, {"old.tsv": "1800-1899", "new.tsv": "1946-1990"})


def _read_period_tables(input_files: list[files.File], dataset: Dataset, period_by_suffix: dict[str, str]) -> None:
    """Read one table for each period."""
    period_by_file = {str(_find_by_suffix(input_files, suffix)): period for suffix, period in period_by_suffix.items()}
    TableReader().read(input_files, dataset)
    replace_instances(dataset, lambda instance: replace(instance, group=period_by_file[instance.location[0]]))


@dataclass
class NorDiaChange(NamedDataset):
    """NorDiaChange: word usage graphs of Norwegian nouns, in two parts that each have their own two periods."""

    name = "nordiachange"
    headline = "ari"
    sizes: ClassVar = {"test": (80, 1749)}
    subsets = ("subset1", "subset2")
    language = "nb"
    credit = "Kutuzov, Touileb, Mæhlum, Enstad and Wittemann 2022"
    terms = "CC BY 4.0"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        sources = zip(download.list_remote_files(self.name), input_files, strict=True)
        selected_files = [file for remote, file in sources if self.subset == "all" or f"/{self.subset}/" in remote.url]
        read_usage_graphs(selected_files, dataset, TableReader())


@dataclass
class Russe(NamedDataset):
    """The base class of the sets of RUSSE 2018."""

    headline = "ari"
    subsets: ClassVar[tuple[str, ...]] = ()
    language = "ru"
    credit = "the RUSSE 2018 organisers"

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        dataset.pos = "n"
        TableReader().read([_find_by_suffix(input_files, "train.csv")], dataset)


@dataclass
class RusseWiki(Russe):
    """RUSSE 2018 wiki-wiki: Russian homonyms."""

    name = "russe-wiki"
    sizes: ClassVar = {"test": (4, 439)}


@dataclass
class RusseBts(Russe):
    """RUSSE 2018 bts-rnc: Russian nouns in the Russian National Corpus."""

    name = "russe-bts"
    sizes: ClassVar = {"test": (30, 3491)}


@dataclass
class RusseTest(Russe):
    """RUSSE 2018 bts-rnc, the public and private test parts. Their words are not those of `russe-bts`."""

    name = "russe-test"
    sizes: ClassVar = {"test": (51, 6556)}
    subsets = ("public", "private")

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        dataset.pos = "n"
        parts = self.subsets if self.subset == "all" else [self.subset]
        TableReader().read([_find_by_suffix(input_files, f"test-{part}.tsv") for part in parts], dataset)


@dataclass
class RusseWeb(Russe):
    """RUSSE 2018 bts-rutenten: Russian nouns in web text. The subset `tuning` omits the two that test sets have."""

    split: str = "dev"
    """The part of the data to use; all of this dataset is `dev`."""

    name = "russe-web"
    sizes: ClassVar = {"dev": (11, 956)}
    subsets = ("tuning",)

    def read(self, input_files: list[files.File], dataset: Dataset) -> None:
        super().read(input_files, dataset)
        # The file's spans include their last character.
        replace_instances(dataset, lambda i: replace(i, span=i.span and (i.span[0], i.span[1] + 1)))

    def load(self) -> Dataset:
        dataset = super().load()
        return dataset.select_words(dataset.words.keys() - {"замок", "лавка"}) if self.subset == "tuning" else dataset


@dataclass
class RusseDict(Russe):
    """RUSSE 2018 active-dict: Russian nouns in the examples of a dictionary."""

    split: str = "dev"
    """The part of the data to use; all of this dataset is `dev`."""

    name = "russe-dict"
    sizes: ClassVar = {"dev": (85, 2073)}


NAMED_DATASETS = (
    SemEval2013,
    SemEval2010,
    CoarseWSD20,
    SemCorWSI,
    DwugEn,
    DwugDe,
    DwugDeSense,
    NorDiaChange,
    RusseBts,
    RusseTest,
    RusseWiki,
    Senseval2,
    SemEval2007,
    LineHardServe,
    RusseDict,
    RusseWeb,
    DwugSv,
)
