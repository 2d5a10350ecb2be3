"""Reading XML datasets and word usage graphs in their distributed formats."""

import re
import shutil
from pathlib import Path

import pytest

from tests.helpers import write_file
from wsibench import InputError
from wsibench.datasets.user import read_dataset as load

XML_CASES = Path(__file__).parents[1] / "cases" / "xml"
GRAPH_CASES = XML_CASES.with_name("graphs")


def build_senseval_xml(*contexts):
    instances = (
        f'<instance id="{n}"><answer senseid="s{n}"/><context>{text}</context></instance>\n'
        for n, text in enumerate(contexts)
    )
    return f'<corpus><lexelt item="w.n">\n{"".join(instances)}</lexelt></corpus>\n'


def list_texts(dataset):
    return [instance.text for instances in dataset.words.values() for instance in instances.values()]


def test_unified_xml_loads_from_file_directory_or_archive():
    data_path = XML_CASES / "unified.data.xml"
    for name in ("unified.data.xml", "unified.gold.key.txt"):
        write_file(f"directory/{name}", (XML_CASES / name).read_bytes())
    archive = shutil.make_archive("packed", "zip", "directory")
    for dataset in (
        load(data_path, key=XML_CASES / "unified.gold.key.txt"),
        load(data_path),
        load("directory"),
        load(archive),
    ):
        assert dataset.gold == {"mill.n": {"d000.s000.t000": {"mill%1:06:01::": 1}}}
        (instance,) = dataset.words["mill.n"].values()
        assert (instance.text, instance.span) == ("The mills closed", (4, 9))


def test_key_with_different_word_spelling_matches_by_id():
    dataset = load(XML_CASES / "spelling.xml", key=XML_CASES / "spelling.key")
    assert {word: len(labels) for word, labels in dataset.gold.items()} == {"grey.a": 2, "mill.n": 1}
    assert dataset.notes == [
        "2 lines spelt the word differently from the dataset, and matched by id (first: spelling.key, line 1)",
        "the key writes 1 word in another way, as 'mill' for 'mill.n'",
    ]


@pytest.mark.parametrize(("name", "size"), [("two_doctypes.xml", 2), ("control_char.xml", 1), ("utf16.xml", 5)])
def test_senseval_file_with_recoverable_errors_loads_all_instances(name, size):
    assert len(load(XML_CASES / name)) == size


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-8-sig"])
def test_xml_repair_preserves_text(encoding):
    contexts = ["w \x14 R&D &amp; a < b &#3; <3", "w <me@x.org> &bquo;caf&eacute;", "w <![CDATA[<&amp;>]]><!-- & -->!"]
    dataset = load(write_file("a.xml", build_senseval_xml(*contexts).encode(encoding)))
    assert list_texts(dataset) == ["w R&D & a < b <3", "w <me@x.org> &bquo;café", "w <&amp;>!"]
    assert dataset.notes == [
        "2 places contained a control character, which was read as a space (first: a.xml, line 2)",
        "1 place contained an entity that is not declared, which was kept as text (first: a.xml, line 3)",
    ]


def test_xml_parser_recovers_from_unclosed_tag():
    dataset = load(write_file("a.xml", build_senseval_xml("a w", "b <p>w <br>too", "c &amp; w")))
    assert list_texts(dataset) == ["a w", "b w too", "c & w"]
    assert dataset.gold == {"w.n": {str(n): {f"s{n}": 1} for n in range(3)}}
    assert "recovered from bad XML" in dataset.notes[0] and "a.xml, line 3" in dataset.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (build_senseval_xml("a w", "b w", "c w")[:-45], "truncated"),
        (build_senseval_xml("a w", "b w", "c w").removesuffix("</lexelt></corpus>\n"), "truncated"),
        (build_senseval_xml("a </p> w", "b w", "c w"), "line 2: bad XML"),
        (build_senseval_xml("a w", "b w", "c w").replace('id="1"', "id=1"), "line 3: bad XML"),
        (build_senseval_xml("café w").encode("cp1252"), "line 2: .*dataset.encoding=cp1252"),
        (
            build_senseval_xml("a w", "b w", "c w", "d w").replace('"2"', '"0"').replace('"3"', '"1"'),
            "line 4: the id.*line 5",
        ),
    ],
)
def test_xml_corruption_with_data_loss_is_rejected(content, message):
    with pytest.raises(InputError, match=message):
        load(write_file("a.xml", content))


def test_xml_parser_does_not_read_external_dtd():
    dtd_uri = write_file("secret.dtd", '<!ENTITY secret "hidden">').absolute().as_uri()
    for doctype in (f'<!DOCTYPE c SYSTEM "{dtd_uri}">', f'<!DOCTYPE c [<!ENTITY % p SYSTEM "{dtd_uri}"> %p;]>'):
        assert list_texts(load(write_file("a.xml", doctype + build_senseval_xml("w &secret;")))) == ["w &secret;"]


def test_senseval_answer_flags_are_excluded_from_gold():
    content = build_senseval_xml("a w", "b w").replace('"s0"/>', '"s0"/><answer senseid="P"/>').replace('"s1"', '"U"')
    assert load(write_file("a.xml", content)).gold == {"w.n": {"0": {"s0": 1}}}


@pytest.mark.parametrize(
    ("name", "words", "size", "labelled"),
    [
        ("mixed_tags", ["abgebrüht.j"], 6, 6),
        ("decomposed", ["Flügel.n", "mus.n"], 8, 8),
        ("tsv", ["mus.n"], 4, 4),
        ("no_clusters", ["mus.n"], 4, 0),
        ("no_clusters/data/mus", ["mus.n"], 4, 0),
    ],
)
def test_usage_graph_variants_load_expected_words_and_sizes(name, words, size, labelled):
    dataset = load(GRAPH_CASES / name)
    assert (list(dataset.words), len(dataset), sum(map(len, dataset.gold.values()))) == (words, size, labelled)


def test_quoted_usage_graph_matches_unquoted():
    for path in (GRAPH_CASES / "tsv").rglob("*.tsv"):
        quoted = re.sub(r"[^\t\n]+", r'"\g<0>"', path.read_text(encoding="utf-8"))
        write_file("g" / path.relative_to(GRAPH_CASES / "tsv"), quoted)
    assert load("g").compute_checksum() == load(GRAPH_CASES / "tsv").compute_checksum()


def test_cluster_file_with_nfd_name_loads_and_reports_unknown_ids():
    write_file("g/data/Fl\u00fcgel/uses.csv", (GRAPH_CASES / "tsv/data/mus/uses.tsv").read_bytes())
    write_file("g/clusters/opt/Flu\u0308gel.csv", "identifier\tcluster\nu0\t0\nu1\t-1\nu9\t1\n")
    write_file("g/stats/opt/stats.csv", "lemma\tnodes\nmus\t4\n")
    dataset = load("g")
    assert dataset.gold == {"mus.n": {"u0": {"0": 1}}}
    assert [note.partition(" (")[0] for note in dataset.notes] == [
        "1 label named no use of the graph",
        "3 instances had no label, and will not be scored",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "key", "sizes"),
    [
        ("corpus.xml.gz", "eng-lex-sample.training.key", (73, 8611, 8496)),
        ("english-lexical-sample.test.xml", "english-lexical-sample.test.key", (100, 4851, 4851)),
        ("dwug_de", None, (50, 9125, 8888)),
        ("bts-rnc", None, (30, 3491, 3491)),
        ("active-dict", None, (85, 2073, 2073)),
    ],
)
def test_public_dataset_files_have_expected_sizes(mirror, path, key, sizes):
    if not (dataset_path := next(mirror.rglob(path), None)):
        pytest.skip(f"the mirror lacks {path}")
    dataset = load(dataset_path, key=key and next(mirror.rglob(key)))
    assert (len(dataset.words), len(dataset), sum(map(len, dataset.gold.values()))) == sizes
