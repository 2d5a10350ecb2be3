"""The cached English dictionaries give the same entries as lemminflect."""

import random

import lemminflect

from wsibench.text.dictionaries import get_english_tags, get_inflected_forms


def test_cached_tables_equal_lemminflect():
    words = random.Random(0).sample(sorted(lemminflect.Lemmatizer()._getLemmaDict()), 500)
    for word in map(str.lower, [*words, "be", "can", "may", "leave", "unknownword"]):
        assert get_english_tags(word) == list(lemminflect.getAllLemmas(word))
        if table := lemminflect.getAllInflections(word):
            expected = {word, *(form.lower() for forms in table.values() for form in forms)}
            assert get_inflected_forms("en", word, "") == expected
    assert isinstance(lemminflect.Inflections()._getInflDict(), dict)
