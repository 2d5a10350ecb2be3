"""The pattern that prompts a model for substitutes, in each language."""

_CONJUNCTIONS = {
    "af": "en", "be": "і", "bg": "и", "bn": "এবং", "bs": "i", "ca": "i", "cs": "a", "cy": "a", "da": "og",
    "de": "und", "el": "και", "eo": "kaj", "es": "y", "et": "ja", "eu": "eta", "fa": "و", "fi": "ja", "fr": "et",
    "ga": "agus", "gd": "agus", "gl": "e", "hbs": "i", "hi": "और", "hr": "i", "hu": "és", "hy": "և", "id": "dan",
    "is": "og", "it": "e", "ja": "と", "ka": "და", "ko": "및", "la": "et", "lt": "ir", "lv": "un", "mk": "и",
    "ms": "dan", "nb": "og", "nl": "en", "nn": "og", "no": "og", "pl": "i", "pt": "e", "ro": "și", "ru": "и",
    "sk": "a", "sl": "in", "sq": "dhe", "sv": "och", "sw": "na", "ta": "மற்றும்", "th": "และ", "tl": "at",
    "tr": "ve", "uk": "і", "ur": "اور", "vi": "và", "zh": "和",
}  # fmt: skip
"""The word for "and" in each language. The words that a model predicts after it are similar to the target."""


def get_default_pattern(code: str) -> str:
    """Return the pattern that prompts a model for a substitute in the language with this code."""
    if code == "en":
        return "{target} (or even {mask})"
    return f"{{target}} {_CONJUNCTIONS.get(code, '&')} {{mask}}"
