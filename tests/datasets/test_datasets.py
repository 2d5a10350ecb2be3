import contextlib
import csv
import gzip
import json
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsibench
from tests.helpers import write_file
from wsibench import InputError, Language
from wsibench.datasets.named import NAMED_DATASETS
from wsibench.evaluation.contexts import locate_targets
from wsibench.io import limits

ROWS = [
    ["word", "id", "sense", "context"],
    ["bank.n", "01", "NA", "The café by the bank, closed."],
    ["bank.n", "1", "1.0", 'He said "two banks" twice; really.'],
    ["bank.n", "2", "river side", "A bank"],
]
SENSEVAL_XML = """<lexelt item="bank.n">
<instance id="a"><answer senseid="x"/><answer senseid="y"/>
<context>caf&eacute; bank, R&D <head>banks</head>too</context></instance>
<instance id="b"><answer senseid="U"/><context>a <head>bank</head></context></instance>
</lexelt>"""


def load_file_dataset(path, **options):
    return wsibench.load_dataset("file", path=path, **options)


def write_csv(name="uses.csv", rows=ROWS, encoding="utf-8", **dialect):
    with Path(name).open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return name


def write_workbook():
    workbook = openpyxl.Workbook()
    for row in [["My data"], [], *ROWS]:
        workbook.active.append(row)
    workbook.save("uses.xlsx")
    return "uses.xlsx"


def locate_contexts(dataset):
    """Return the contexts of `dataset` with located targets, in file order."""
    words = locate_targets(dataset, Language(dataset.language or "en"), 0, None)
    contexts_by_key = {(word.name, context.id): context for word in words for context in word.contexts}
    return [contexts_by_key[name, id] for name, instances in dataset.words.items() for id in instances]


@pytest.mark.parametrize(
    "saved",
    [
        lambda: write_csv(encoding="utf-8-sig"),
        lambda: write_csv(delimiter=";", lineterminator="\n"),
        lambda: write_csv("uses.tsv", delimiter="\t"),
        lambda: write_file("uses.tsv", "\n".join("\t".join(row) for row in ROWS)),
        lambda: write_csv(rows=[[" Word", "ID ", "Sense", "CONTEXT"], [], ROWS[1], ["", "", "", ""], *ROWS[2:]]),
        lambda: write_csv(rows=[["Uses of bank, 2026"], [], *ROWS]),
        lambda: write_csv(rows=[[unicodedata.normalize("NFD", cell) for cell in row] for row in ROWS]),
        lambda: write_file(
            "uses.jsonl", "\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:])
        ),
        lambda: write_file("uses.csv.gz", gzip.compress(Path(write_csv()).read_bytes())),
        write_workbook,
    ],
)
def test_table_in_each_format_and_dialect_loads_same_dataset(saved):
    dataset = load_file_dataset(saved())
    assert dataset.gold == {"bank.n": {row[1]: {row[2]: 1} for row in ROWS[1:]}}
    assert [instance.text for instance in dataset.words["bank.n"].values()] == [row[3] for row in ROWS[1:]]
    assert dataset.compute_checksum() == load_file_dataset(write_csv("clean.csv")).compute_checksum()


cell_texts = st.text("ab ,;\"\t'é/", min_size=1, max_size=8).map(lambda text: f"x{text}x")


@given(st.lists(cell_texts, min_size=1, max_size=4), st.sampled_from(",;"))
def test_csv_contexts_round_trip(texts, delimiter):
    dataset = load_file_dataset(
        write_csv(rows=[["word", "context"], *(["w", text] for text in texts)], delimiter=delimiter)
    )
    assert [instance.text for instance in dataset.words["w"].values()] == texts


@given(st.sampled_from(["a.csv", "a.xml", "a.jsonl"]), st.integers(0, 200), st.integers(0, 9), st.binary(max_size=3))
def test_corrupt_file_raises_only_input_error(name, offset, deleted_length, inserted_bytes):
    valid_content = {
        "a.csv": b'word,context,sense,span\nw,"a w, b",s/1 t/2,2:3\n',
        "a.xml": SENSEVAL_XML.encode(),
        "a.jsonl": b'{"word": "w", "context": "a w", "sense": ["s"], "span": [2, 3]}\n',
    }[name]
    offset %= len(valid_content)
    with contextlib.suppress(InputError):
        assert locate_contexts(
            load_file_dataset(
                write_file(name, valid_content[:offset] + inserted_bytes + valid_content[offset + deleted_length :])
            )
        )


def test_tsv_with_unmatched_quote_keeps_all_rows():
    dataset = load_file_dataset(write_file("a.tsv", 'word\tcontext\nw\t"one w\nw\ttwo w\nw\tthree w\n'))
    assert [instance.text for instance in dataset.words["w"].values()] == ['"one w', "two w", "three w"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,context\nw,a w\nw,a, w\n", "line 3: 3 cells"),
        ('word,context\nw,"a w\nw,b w\n', "line 2: a quotation mark"),
        ("word,id,context\nw,1,a w\nw,1,b w\n", "line 3: the id '1' is used twice"),
        ("word,context\n,a w\n", "line 2: the word is missing"),
        ("term,text\nw,a w\n", "dataset.columns.word"),
        ("word,context\n", "contains no instance"),
        ("word,context\nw,café w\n".encode("latin-1"), "line 2: not utf-8"),
    ],
)
def test_ambiguous_table_is_rejected(cli, content, message):
    error = cli("inducer=random", "dataset=file", f"dataset.path={write_file('a.csv', content)}", status=2).err
    assert "a.csv" in error and message in error


def test_table_with_column_mapping_loads_weighted_senses():
    path = write_file("a.csv", "Term,Text,Label\nw,a w,s/1 t/3\n")
    assert load_file_dataset(path, columns={"word": "term", "context": "Text", "sense": "Label"}).gold == {
        "w": {"1": {"s": 1, "t": 3}}
    }


def test_locate_targets_uses_inflection_head_tag_or_span():
    rows = [
        ["word", "context", "span"],
        ["leave.v", "They left early", ""],
        ["bank.n", "one bank two <head>bank</head> three", ""],
        ["bank.n", "one bank two bank three", "13:17"],
        ["bank.n", "x " * 600 + "near Banks here", ""],
    ]
    contexts = locate_contexts(load_file_dataset(write_csv(rows=rows)))
    assert [context.target for context in contexts] == ["left", "bank", "bank", "Banks"]
    assert [context.window(1) for context in contexts[1:]] == [(["two"], ["three"])] * 2 + [(["near"], ["here"])]


@pytest.mark.parametrize(
    "saved",
    [
        lambda: write_file("a.xml", SENSEVAL_XML),
        lambda: write_file("a.xml", f'<!DOCTYPE corpus SYSTEM "lexical-sample.dtd"><corpus>{SENSEVAL_XML}</corpus>'),
        lambda: write_file("a.xml", f'<!DOCTYPE c [<!ENTITY eacute "&#233;">]><c>{SENSEVAL_XML}</c>'),
        lambda: write_file("a.xml.gz", gzip.compress(SENSEVAL_XML.encode())),
        lambda: write_file(
            "a.xml",
            f'<?xml version="1.0" encoding="iso-8859-1"?>{SENSEVAL_XML.replace("&eacute;", "é")}'.encode("latin-1"),
        ),
    ],
)
def test_senseval_xml_variants_load_same_dataset(saved):
    dataset = load_file_dataset(saved())
    assert dataset.gold == {"bank.n": {"a": {"x": 1, "y": 1}}}
    assert locate_contexts(dataset)[0].window(9) == (["café", "bank", ",", "R", "&", "D"], ["too"])


def test_key_without_pos_suffix_matches_dataset_words():
    assert load_file_dataset(
        write_file("a.xml", SENSEVAL_XML), key=write_file("a.key", "bank a U\nbank b z\n")
    ).gold == {"bank.n": {"b": {"z": 1}}}


def test_malicious_xml_is_rejected():
    secret_uri = write_file("secret", "hidden").absolute().as_uri()
    external_entity_xml = f'<!DOCTYPE c [<!ENTITY eacute SYSTEM "{secret_uri}">]><c>{SENSEVAL_XML}</c>'
    nested_entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    for content, message in [
        (external_entity_xml, "external entity"),
        ("<a>" * 1000 + "</a>" * 1000, "nested deeper"),
        (f'<!DOCTYPE c [<!ENTITY e0 "ha">{nested_entities}]><c>&e10;</c>', "bad XML"),
    ]:
        with pytest.raises(InputError, match=message):
            load_file_dataset(write_file("a.xml", content))


def test_dataset_above_instance_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_INSTANCES_PER_WORD", 2)
    with pytest.raises(InputError, match="more instances than the limit"):
        load_file_dataset(write_csv())


def test_run_on_unlabeled_dataset_saves_predictions(cli, rows):
    path = write_file("données (1), final.csv", "word,context\nbank.n,the river bank\nbank.n,the bank loan\n")
    assert "nothing was scored" in cli("inducer=sigil", "dataset=file", f"dataset.path={path}", "corpus=demo").out
    (row,) = rows().values()
    assert sorted(wsibench.read_key(row["answers"][0])["bank.n"]) == ["1", "2"]


@pytest.mark.slow
def test_pseudowords_hide_source_words_from_inducer():
    corpus = wsibench.load_corpus("demo")
    dataset = wsibench.load_dataset("pseudowords", corpus=corpus, words=["river+loan"], instances=60)
    observed_tokens = []

    @dataclass
    class SpyInducer(wsibench.Inducer):
        uses_corpus = True

        def induce(self, word):
            observed_tokens.extend([*word.corpus.vocabulary, *word.corpus.spellings, word.name])
            observed_tokens.extend(token for context in word.contexts for token in context.text.split())
            return [0] * len(word.contexts)

    wsibench.run(SpyInducer(), dataset)
    assert "water" in observed_tokens
    assert not {"river", "rivers", "loan", "loans"} & {token.lower() for token in observed_tokens}
    assert wsibench.run("schutze", dataset).metrics["accuracy"] > 0.9


def test_sampled_pseudowords_have_similar_frequencies():
    corpus = wsibench.load_corpus("demo")
    dataset = wsibench.load_dataset("pseudowords", corpus=corpus, count=3, min_count=30)
    for word_gold in dataset.gold.values():
        first_count, second_count = (corpus.counts[corpus.numbers[word]] for word in set().union(*word_gold.values()))
        assert 0.7 < first_count / second_count < 1.4


@pytest.mark.slow
@pytest.mark.parametrize(("source", "split"), [(source, split) for source in NAMED_DATASETS for split in source.sizes])
def test_named_dataset_matches_declared_size(mirror, source, split):
    dataset = wsibench.load_dataset(source.name, split=split)
    assert (len(dataset.words), len(dataset)) == source.sizes[split]


@pytest.mark.slow
def test_semeval2013_subset_sizes_sum_to_total(mirror):
    sizes = {
        subset: sum(map(len, wsibench.load_dataset("semeval2013", subset=subset).gold.values()))
        for subset in ("nouns", "verbs", "adjectives", "single-sense", "multi-sense")
    }
    assert sizes["nouns"] + sizes["verbs"] + sizes["adjectives"] == sizes["single-sense"] + sizes["multi-sense"] == 4664


@pytest.mark.slow
def test_named_dataset_files_load_by_path(mirror):
    semeval_directory = next(path.parent for path in mirror.rglob("add.v.xml"))
    assert len(load_file_dataset(semeval_directory)) == 4664
    graph_directory = next(mirror.rglob("afternoon_nn/uses.csv")).parents[2]
    assert load_file_dataset(graph_directory).gold == wsibench.load_dataset("dwug-en").gold


@pytest.mark.slow
def test_russian_dataset_never_uses_english_corpus(mirror, cli, rows):
    assert "corpus=self is used instead" in cli("-m", "inducer=sigil,schutze", "dataset=russe-wiki").err
    assert rows()["schutze"]["resources"] == ["self"]
    assert "is in en" in cli("inducer=sigil", "dataset=russe-wiki", "corpus=demo", status=2).err


def test_workbook_numbers_drop_trailing_decimal_zeros():
    workbook = openpyxl.Workbook()
    for row in (["word", "context", "id", "sense"], ["bank", "A bank", "7.0", "2.50"]):
        workbook.active.append(row)
    workbook.active["C2"].data_type = workbook.active["D2"].data_type = (
        "n"  # numeric cells, as some programs write them
    )
    workbook.save("uses.xlsx")
    assert load_file_dataset("uses.xlsx").gold == {"bank": {"7": {"2.5": 1}}}
