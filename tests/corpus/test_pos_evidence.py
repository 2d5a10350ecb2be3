"""Selecting a target's part of speech in a corpus without tags."""

import numpy as np
import pytest

import wsibench
from tests.corpus.helpers import find_contexts, load_file_corpus, make_target
from tests.helpers import write_file
from wsibench import Corpus, InputError, Language
from wsibench.evaluation.contexts import locate_targets
from wsibench.text import tagger

TEXT = 'They want to book a room. She read the book. He booked a seat. "Books are dear," we said.'
VERBS, NOUNS = (
    ["They want to [book] a room.", "He [booked] a seat."],
    ["She read the [book].", '"[Books] are dear," we said.'],
)


def test_find_in_untagged_english_selects_part_of_speech(monkeypatch):
    corpus = load_file_corpus(write_file("a.txt", TEXT))
    assert (find_contexts(corpus, "book.v"), find_contexts(corpus, "book.n")) == (VERBS, NOUNS)
    assert "never with the target's part of speech" in corpus.explain_missing_target(make_target(corpus, "room.v"))
    monkeypatch.delattr(tagger, "match_pos")
    assert find_contexts(load_file_corpus("a.txt"), "book.v") == VERBS  # The result is in the cache.


def test_find_in_partly_tagged_corpus_tags_only_other_tokens():
    write_file("texts/a.txt", TEXT)
    write_file("texts/b.vrt", "the\tDT\tthe\nbook\tVV\tbook\n")
    assert find_contexts(load_file_corpus("texts"), "book.v") == [*VERBS, "the [book]"]


def test_use_tagger_false_matches_every_form_and_names_row(cli, rows):
    assert len(find_contexts(load_file_corpus(write_file("a.txt", TEXT), use_tagger=False), "book.v")) == 4
    cli("-m", "inducer=schutze", "corpus=self", "corpus.use_tagger=true,false")
    assert {"schutze corpus=self", "schutze corpus=self corpus.use_tagger=false"} <= rows().keys()


def test_tagger_download_failure_suggests_option(mirror, empty_cache, monkeypatch):
    monkeypatch.setenv("WSIBENCH_MIRROR", str(empty_cache))
    monkeypatch.setattr(tagger, "_load_model", tagger._load_model.__wrapped__)
    with pytest.raises(InputError, match=r"could not fetch .* corpus\.use_tagger=false"):
        find_contexts(Corpus.from_texts([TEXT]), "book.v")


def tag_with_reference(tokens, weights, fixed_tags, tags):
    """Return the tag of each token as a target, by the perceptron's definition, with its features as strings."""
    words = ["-START-", "-START2-", *map(tagger._normalize_token, tokens), "-END-", "-END2-"]
    history, target_tags = ["-START2-", "-START-"], []
    for index, token in enumerate(tokens, 2):
        second_previous, previous = history[-2:]
        features = [
            *(
                "bias",
                f"i suffix {token[-3:]}",
                f"i pref1 {token[0]}",
                f"i-1 tag {previous}",
                f"i-2 tag {second_previous}",
            ),
            *(f"i tag+i-2 tag {previous} {second_previous}", f"i-1 tag+i word {previous} {words[index]}"),
            *(f"i{f'{offset:+}' if offset else ''} word {words[index + offset]}" for offset in range(-2, 3)),
            *(f"i{offset:+} suffix {words[index + offset][-3:]}" for offset in (-1, 1)),
        ]
        scores = {tag: sum(weights.get(feature, {}).get(tag, 0) for feature in features) for tag in tags}
        if token in fixed_tags:
            scores[fixed_tags[token]] += tagger.FIXED_TAG_WEIGHT
        target_tags.append(max(tags, key=lambda tag: (scores[tag], tag)))
        history.append(fixed_tags.get(token, target_tags[-1]))
    return target_tags


def test_match_pos_agrees_with_reference_on_sentence_starts(mirror, monkeypatch):
    tags, fixed_tags, weights = tagger.read_model_files()
    monkeypatch.setattr(tagger, "_get_possible_pos", lambda token: "nvjr")
    texts = [instance.text for by_id in wsibench.load_dataset("demo").words.values() for instance in by_id.values()]
    for text in [*texts[::11], "In 1990 a well-known 3rd mill", "Mills"]:
        tokens = text.split()
        expected = tag_with_reference(tokens, weights, fixed_tags, tags)[: tagger.LEFT_WIDTH + 1]
        windows = np.arange(len(expected))[:, None] + np.arange(-tagger.LEFT_WIDTH, tagger.RIGHT_WIDTH + 1)
        windows[(windows < 0) | (windows >= len(tokens))] = -1
        for pos, prefix in [("n", "NN"), ("v", "VB")]:
            assert tagger.match_pos(tokens, windows, pos).tolist() == [tag.startswith(prefix) for tag in expected]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Schloß.n", ["Das [Schloß] ist alt.", "[Schloß] er die Tür?", "DAS [SCHLOSS]"]),
        ("Schloß", ["Das [Schloß] ist alt.", "[Schloß] er die Tür?", "DAS [SCHLOSS]"]),
        ("Abgesang.n", ["der [abgesang] folgt"]),
        ("essen.v", ["Wir [essen] Brot.", "Er rief: [Essen] wir!"]),
        ("essen", ["Das [Essen] ist gut.", "Wir [essen] Brot.", "Er rief: [Essen] wir!"]),
    ],
)
def test_find_in_german_uses_case(name, expected):
    texts = ["Das Schloß ist alt.", "Er schloß die Tür.", "Schloß er die Tür?", "DAS SCHLOSS", "Das Essen ist gut."]
    corpus = Corpus.from_texts([*texts, "Wir essen Brot.", "Er rief: Essen wir!", "der abgesang folgt"], Language("de"))
    assert find_contexts(corpus, name) == expected


def test_find_in_lowercased_german_ignores_case():
    corpus = Corpus.from_texts(["das schloß ist alt"], Language("de"))
    assert find_contexts(corpus, "Schloß.n") == ["das [schloß] ist alt"]


@pytest.mark.parametrize(
    ("word", "language", "text", "span"),
    [
        ("Schloß.n", "de", "Er schloß das Schloß.", (14, 20)),
        ("共和", "zh", "共和国实行共和。", (5, 7)),
        ("マウス", "ja", "彼はマウスをクリックした。", (2, 5)),
        ("ธนาคาร", "th", "ฉันไปธนาคารเมื่อวานนี้", (5, 11)),
    ],
)
def test_locate_targets_prefers_expected_case_and_whole_words(word, language, text, span):
    dataset = wsibench.Dataset()
    dataset.add(word, text)
    (located_word,) = locate_targets(dataset, Language(language), 0, None)
    assert (located_word.contexts[0].span, located_word.notes) == (span, [])
