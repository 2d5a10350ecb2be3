"""Parse a word name such as `bank.n` into its lemma, optional part of speech and optional language."""

import re

_NAME = re.compile(r"(.+?)(?:[.](n|v|j|a|r|adj|adv|noun|verb)|-([nvjar])|_(nn|vb|jj|rb))", re.IGNORECASE)
_LANGUAGE_SUFFIX = re.compile(r"(.+)@([a-z]{2})")
_POS_BY_SUFFIX = {
    **dict.fromkeys(["n", "nn", "noun"], "n"),
    **dict.fromkeys(["v", "vb", "verb"], "v"),
    **dict.fromkeys(["j", "jj", "a", "adj"], "j"),
    **dict.fromkeys(["r", "rb", "adv"], "r"),
}


def add_language(name: str, code: str) -> str:
    """Return the name that a word has in a dataset of several languages, such as `bank.n@en`."""
    return f"{name}@{code}"


def split_language(name: str) -> tuple[str, str]:
    """Return the two arguments of `add_language`. The language is empty if `name` has none."""
    match = _LANGUAGE_SUFFIX.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")


def split_name(name: str) -> tuple[str, str]:
    """Return the lemma and part of speech of `bank.n`, `bank-n` or `bank_nn`. For `bank` the second is empty."""
    name = split_language(name)[0]
    match = _NAME.fullmatch(name)
    return (match[1], _POS_BY_SUFFIX.get(match[match.lastindex or 0].lower(), "")) if match else (name, "")
