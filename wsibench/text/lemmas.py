"""Parse the lemma annotations of tagged corpora."""

import regex

MIN_PLAUSIBLE_LEMMA_FRACTION = 0.3
"""In a lemma column, `is_plausible_lemma` is true for more than this fraction of the words."""

_MISSING = regex.compile(r"<.*>|@.*@|[_|?*-]*")
_MISSING_WORDS = ("unknown", "unk")
# A part of speech (book-v), the number of a homograph (bank-1, qui2), or the comments of Prague and of Korp.
_SUFFIX = regex.compile(r"(?<=\p{L}\p{M}*)(?:[-_./][a-z]$|[-_#.%:]?\d|_[\^:;,]|\.\.).*")
_COMPOUND_MARKER = regex.compile(r"[#+_=~|]")


def parse_lemmas(form: str, lemma: str) -> list[str]:
    """Return the annotated lemmas of a word, in lower case and without corpus-specific markers.

    Parameters
    ----------
    form : str
        The word as it appears in the text.
    lemma : str
        The lemma as annotated in the corpus, such as `fallen|fällen`, `Bahn#hof`, `book-v` or `<unknown>`.

    Returns
    -------
    list of str
        One lemma for each alternative. The list is empty if the tagger marked the word as unknown.
    """
    form, lemma = form.strip().lower(), lemma.strip().lower()
    if lemma == form or (lemma.isalpha() and lemma not in _MISSING_WORDS):
        return [lemma]
    if lemma in _MISSING_WORDS or _MISSING.fullmatch(lemma):
        return []
    alternatives = [part for part in lemma.split("|") if part]
    if _is_compound(form, alternatives):
        alternatives = [lemma]
    if not any(character.isdigit() for character in form):
        alternatives = [_SUFFIX.sub("", alternative) for alternative in alternatives]
    return [_COMPOUND_MARKER.sub("", alternative) for alternative in alternatives]


def is_plausible_lemma(form: str, lemma: str) -> bool:
    """Return whether `lemma` is `<unknown>`, or one of its alternatives has the same first letter as `form`."""
    initials = [alternative[:1].lower() for alternative in lemma.replace("|", " ").split()]
    return lemma == "<unknown>" or form[:1].lower() in initials


def _is_compound(form: str, parts: list[str]) -> bool:
    """Return whether `|` joins the parts of one word, as in Finnish `kesä|loma`, and does not list alternatives."""
    max_prefix_length = max(_count_common_prefix(form, part) for part in parts)
    return _count_common_prefix(form, "".join(parts)) > max_prefix_length + 1


def _count_common_prefix(first: str, second: str) -> int:
    """Return the length of the common prefix of `first` and `second`."""
    length = 0
    while length < min(len(first), len(second)) and first[length] == second[length]:
        length += 1
    return length
