"""`SourceMap` returns the raw text, file, line number and group of each occurrence in a corpus."""

import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsibench
from tests.helpers import write_file
from wsibench import Corpus, InputError, Language
from wsibench.corpus.provenance import SourceMap
from wsibench.text.target import Target


def list_occurrences(corpus, lemma="bank"):
    source_map, spans = SourceMap(corpus), corpus.find(Target(lemma, "", corpus.language))
    raw_contexts, positions = source_map.get_raw_contexts(spans), spans[:, 0]
    return [
        (
            f"{text[:start]}[{text[start:end]}]{text[end:]}",
            Path(source_map.file_names[file]).name,
            line,
            source_map.group_names[group],
        )
        for text, start, end, file, line, group in zip(
            *vars(raw_contexts).values(),
            source_map.get_file_indices(positions),
            source_map.get_line_numbers(positions),
            source_map.get_group_indices(positions),
            strict=True,
        )
    ]


@given(
    st.lists(st.sampled_from([*"ab1-,'’“ \t\u00a0漢", "e\u0301", "n't", "``", "b\u00adb"]), max_size=12).map("".join)
)
def test_raw_context_of_arbitrary_line_equals_source_text(padding):
    line = f"{padding} “banks” {padding}".strip()
    ((marked_text, *_),) = list_occurrences(Corpus.from_texts([line], cached=False))
    assert marked_text == line.replace("banks", "[banks]")


@given(
    st.lists(st.text("an't’`“-.1,é\u0301\u200b漢N", min_size=1, max_size=8), max_size=5),
    st.sampled_from(["en", "ru"]),
    st.booleans(),
)
def test_split_many_matches_split_per_chunk(chunks, language_code, tokenized):
    language = Language(language_code, tokenized)
    tokens, changed = language.split_many(chunks)
    assert tokens == [token for chunk in chunks for token in [*language.split(chunk), " "]]
    assert changed == ["".join(language.split(chunk)) != chunk for chunk in chunks]


def test_raw_context_span_covers_word_with_stress_accent():
    corpus = Corpus.from_texts(["Это «за́мок», да."], Language("ru"), cached=False)
    assert list_occurrences(corpus, "замок")[0][0] == "Это «[за́мок]», да."


def test_source_map_reports_file_line_and_directory_group():
    write_file("texts/1900/old/a.txt", "No.\n\nAK-47s by the bank. It's a Bank!\n")
    write_file("texts/1900/empty.txt", "")
    write_file("texts/2000/wiki_00", '<doc id="1">\nTitle\n\nR&amp;D  banks\n</doc>\n')
    assert list_occurrences(wsibench.load_corpus("file", path="texts", group="folder")) == [
        ("AK-47s by the [bank].", "a.txt", 3, "1900"),
        ("It's a [Bank]!", "a.txt", 3, "1900"),
        ("R&D  [banks]", "wiki_00", 4, "2000"),
    ]
    assert SourceMap(wsibench.load_corpus("file", path="texts", group="file")).group_names == [
        "1900/old/a.txt",
        "2000/wiki_00",
    ]
    assert SourceMap(wsibench.load_corpus("file", path="texts")).group_names == [""]


def test_copied_corpus_shares_index_and_keeps_file_name():
    first, second = (wsibench.load_corpus("file", path=write_file(name, "A bank.")) for name in ("a.txt", "b.txt"))
    assert first.key == second.key
    assert [list_occurrences(corpus)[0][1] for corpus in (first, second)] == ["a.txt", "b.txt"]


RECORDS = [
    {"text": "One.\nA bank.", "year": 1900},
    {"text": "B bank.", "year": None},
    {"text": "C bank.", "year": 2000.0},
]


def write_parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), "a.parquet")
    return "a.parquet"


@pytest.mark.parametrize(
    ("saved", "lines"),
    [
        (lambda: write_file("a.jsonl", "\n\n".join(map(json.dumps, RECORDS))), [1, 3, 5]),
        (lambda: write_file("a.csv", 'text,Year\n"One.\nA bank.",1900\nB bank.,\nC bank., 2000\n'), [2, 4, 5]),
        (write_parquet, [1, 2, 3]),
        (
            lambda: write_file(
                "a.vrt",
                "".join(
                    f"<text{year}>\n{first}\nbank\n.\n</text>\n"
                    for year, first in [(' year="1900"', "A"), ("", "B"), (" id='x' year='2000'", "C")]
                ),
            ),
            [2, 7, 12],
        ),
    ],
)
def test_group_option_reads_record_field(saved, lines):
    path = saved()
    corpus = wsibench.load_corpus("file", path=path, group="year")
    assert [(text[0], line, group) for text, _, line, group in list_occurrences(corpus)] == list(
        zip("ABC", lines, ["1900", "", "2000"], strict=True)
    )
    assert corpus.checksum == wsibench.load_corpus("file", path=path).checksum
    with pytest.raises(InputError, match=r"corpus\.group"):
        wsibench.load_corpus("file", path=path, group="period").open()


def test_group_field_on_plain_text_raises_input_error():
    with pytest.raises(InputError, match=r"corpus\.group=folder"):
        wsibench.load_corpus("file", path=write_file("a.txt", "A bank."), group="year").open()


def test_raw_context_from_conllu_preserves_spacing():
    rows = [("The", "_"), ("bank", "SpaceAfter=No"), ("’s", "_"), ("AK-47s", "SpaceAfter=No"), (".", "_")]
    text = "# sent_id = 1\n" + "".join(
        f"{n}\t{form}\t_\tNOUN\t_\t_\t_\t_\t_\t{misc}\n" for n, (form, misc) in enumerate(rows, 1)
    )
    assert list_occurrences(wsibench.load_corpus("file", path=write_file("a.conllu", text))) == [
        ("The [bank]’s AK-47s.", "a.conllu", 2, "")
    ]
