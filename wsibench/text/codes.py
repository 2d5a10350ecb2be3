"""Language codes, and the code that simplemma and stopwordsiso use for each language."""

from functools import cache

lazy import langcodes
lazy import stopwordsiso
lazy from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from wsibench.errors import InputError

# The two libraries use different codes for some languages, or merge closely related languages.
_DICTIONARY_CODES = {"no": "nb", "hr": "hbs", "bs": "hbs", "sr": "hbs"}
_STOP_LIST_CODES = {"nb": "no", "nn": "no", "hbs": "hr", "bs": "hr"}
# langcodes would normalize these to "fil" and "sr", but the libraries use their ISO 639 codes.
_CODE_OVERRIDES = {"tl": "tl", "tgl": "tl", "fil": "tl", "sh": "hbs", "hbs": "hbs"}
MULTIPLE_LANGUAGES = "mul"
"""The code of a dataset in which each word's name ends with its own language, as in `bank@en`."""


def normalize_language_code(code: str) -> str:
    """Return the shortest ISO 639 code of a language, or raise InputError if there is no such language.

    Parameters
    ----------
    code : str
        An ISO 639 code of two or three letters, or a tag such as `de-DE` or `pt_BR`, in any case.
    """
    if code == "en":  # English needs no table, which keeps start-up quick
        return code
    tag = str(code).strip().lower().replace("_", "-")
    primary_subtag = tag.partition("-")[0]
    if len(primary_subtag) not in (2, 3) or not langcodes.tag_is_valid(tag):
        raise InputError(f"language={code} is not a known language code; use an ISO 639 code such as en, de or deu")
    return (
        _CODE_OVERRIDES.get(primary_subtag)
        or langcodes.Language.get(primary_subtag).prefer_macrolanguage().language
        or primary_subtag
    )


@cache
def get_dictionary_code(code: str) -> str | None:
    """Return simplemma's code for the language with the standard `code`, or None if it has no dictionary for it."""
    if code == "en":
        return code
    library_code = _DICTIONARY_CODES.get(code, code)
    return library_code if library_code in SUPPORTED_LANGUAGES else None


@cache
def get_stop_list_code(code: str) -> str | None:
    """Return stopwordsiso's code for the language with the standard `code`, or None if it has no list for it."""
    if code == "en":
        return code
    library_code = _STOP_LIST_CODES.get(code, code)
    return library_code if stopwordsiso.has_lang(library_code) else None
