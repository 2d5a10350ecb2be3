import pytest

from tests.corpus.helpers import decode_tokens, load_file_corpus
from tests.helpers import write_file
from wsibench.text.target import Target

TAGGED_TOKENS = [
    ("The", "DT", "the"),
    ("mills", "NNS", "mill"),
    ("mill", "VBP", "mill"),
    ("corn", "NN", "corn"),
    (".",) * 3,
]
TAGGED_LINE = "The_AT mills_NN2 mill_VV0 corn_NN1 ._."


def format_tagged_text(form):
    return (" ".join(form.format(*word) for word in TAGGED_TOKENS) + "\n") * 2


@pytest.mark.parametrize(
    "text",
    [
        *map(format_tagged_text, ["{0}/{1}", "{0}|{1}", "{0}/{1}/{2}", "{0}_{1}_{2}", "{0}_{2}_{1}"]),
        "# This header says who made the corpus.\n" * 12 + f"{TAGGED_LINE}\n" * 2,
        "\n" * 600 + f"{TAGGED_LINE}\n" * 2,
        f"{TAGGED_LINE} {TAGGED_LINE}\n",
        f"{TAGGED_LINE} {TAGGED_LINE}".replace(" ", "\n"),
        f'<s n="1" type="a" who="b" id="c"> {TAGGED_LINE} </s>\n' * 2,
        "<s>\nThe_AT mills_NN2\nmill_VV0 corn_NN1 ._.\n</s>\n" * 2,
        "==========\n\n[ The/DT mills/NNS ]\nmill/VBP\n[ corn/NN|JJ ]\n./.\n\n" * 2,
    ],
)
def test_horizontal_reader_each_layout_yields_same_sentences_and_tags(text):
    corpus = load_file_corpus(write_file("a.txt", text))
    assert decode_tokens(corpus) == ["the", "mills", "mill", "corn", "."] * 2
    assert corpus.sentences.tolist() == [0, 5, 10]
    positions_by_pos = {pos: corpus.find(Target("mill", pos, corpus.language))[:, 0].tolist() for pos in "nv"}
    assert (positions_by_pos, corpus.notes) == ({"n": [1, 6], "v": [2, 7]}, [])


def test_horizontal_reader_handles_documents_unpunctuated_lines_and_slashes():
    corpus = load_file_corpus(
        write_file("a.txt", '<text id="a">\nsee/VB a/b/c/d/e/f/g/NN\nmill/VB 1\\/2/CD\n</text>\n' * 2)
    )
    assert "".join(decode_tokens(corpus)) == "seea/b/c/d/e/f/gmill1/2" * 2
    assert (len(corpus.documents) - 1, len(corpus.sentences) - 1) == (2, 4)
    assert decode_tokens(load_file_corpus(write_file("b.txt", "See_VB a/b/c/d/e/f/g_NN mill_NN\n")))[-1] == "mill"


def test_find_in_horizontal_corpus_uses_lemmas():
    corpus = load_file_corpus(
        write_file("a.txt", "They/PRP/they found/VBD/find and/CC/and found/VBP/found towns/NNS/town\n")
    )
    assert corpus.find(Target("found", "v", corpus.language)).tolist() == [[3, 4]]


def test_plain_text_with_tag_separators_is_not_annotated():
    corpus = load_file_corpus(write_file("a.txt", "Use and/or in/to my_list or a|b here.\n"))
    assert not corpus.annotated and "my_list" in decode_tokens(corpus)
