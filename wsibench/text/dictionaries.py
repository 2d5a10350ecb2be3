"""The dictionaries of inflected forms. Their libraries parse them slowly, so they are cached as indexed tables."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

lazy from lemminflect import Inflections, Lemmatizer
lazy from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from wsibench.cache.cache import get_or_build_arrays
from wsibench.compute.arrays import Array, pack_strings
from wsibench.compute.string_array import StringArray, StringIndex, build_hash_index, compute_string_offsets

_UNIVERSAL_TAGS = {"n": "NOUN", "v": "VERB", "j": "ADJ", "r": "ADV", "": None}


class _CachedTable:
    """The entries that `load` returns, which must be JSON values. `name` identifies them in the cache."""

    def __init__(self, name: str, load: Callable[[], Mapping[str, Any]]) -> None:
        def build() -> dict[str, Array]:
            entries = load()
            lines = pack_strings(
                [f"{word}\t{json.dumps(entry, ensure_ascii=False)}" for word, entry in entries.items()]
            )
            hash_index = build_hash_index((word, index) for index, word in enumerate(entries))
            return {"lines": lines, "starts": compute_string_offsets(lines), "directory": hash_index}

        table = get_or_build_arrays("inflections", name, build)
        words = StringArray(table["lines"], table["starts"], lambda line: line.partition("\t")[0])
        self._lines, self._indices = (
            StringArray(table["lines"], table["starts"]),
            StringIndex(words, table["directory"]),
        )

    def get(self, word: str, default: Any) -> Any:
        return json.loads(self._lines[self._indices[word]].partition("\t")[2]) if word in self._indices else default


@cache
def get_inflected_forms(code: str, lemma: str, pos: str) -> frozenset[str]:
    """Return the lowercase `lemma` and its forms in the dictionary `code`. Only English uses `pos`."""
    if code != "en":
        return frozenset([lemma, *_load_forms_by_lemma(code).get(lemma, [])])
    # simplemma has one lemma for each form, so it misses "left" for leave and assigns "booked" to the noun book.
    inflections, tag = _load_english_inflections(), _UNIVERSAL_TAGS[pos]
    table = inflections.getAllInflections(lemma, tag) or inflections.getAllInflectionsOOV(lemma, tag or "NOUN")
    all_forms = {lemma, *(form.lower() for forms in table.values() for form in forms)}
    return frozenset(all_forms | ({"lain"} if "lay" in all_forms and lemma == "lie" else set()))  # not in the table


def get_english_tags(word: str) -> list[str]:
    """Return the universal tags that the dictionary lists for the lowercase `word`."""
    return list(_load_english_lemmatizer().getAllLemmas(word))


@cache
def _load_forms_by_lemma(code: str) -> _CachedTable:
    def invert_dictionary() -> dict[str, list[str]]:
        forms_by_lemma = defaultdict(list)
        for form, lemma in DefaultDictionaryFactory().get_dictionary(code).items():
            forms_by_lemma[lemma.lower()].append(form.lower())
        return forms_by_lemma

    return _CachedTable(code, invert_dictionary)


def _create_private_instance(singleton_class: type) -> Any:
    """Return an instance of a subclass, so that a plugin that uses lemminflect gets the library's own instance."""
    return type(singleton_class.__name__, (singleton_class,), {})()


@cache
def _load_english_inflections() -> Any:
    inflections = _create_private_instance(Inflections)
    inflections.infl_dict = _CachedTable("English forms", inflections._getInflDict)
    return inflections


@cache
def _load_english_lemmatizer() -> Any:
    lemmatizer = _create_private_instance(Lemmatizer)
    lemmatizer.lemma_dict = _CachedTable("English lemmas", lemmatizer._getLemmaDict)
    return lemmatizer
