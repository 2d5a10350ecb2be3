"""Map the tags of the common tag sets to parts of speech."""

import re
from functools import lru_cache

PENN_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}

_OTHER_POS = ""
_ANY_POS = "nvjr"

# Each table maps parts of speech to a pattern of tags. Only MULTEXT-East is case-sensitive.
_POS_NAMES = {
    "n": "n|nouns?|subst|substantive?|nom|nam|npr",
    "v": "v|ver|verbs?",
    "j": "a|j|adj|adjectives?",
    "r": "r|adv|adverbs?",
}
_UNIVERSAL = {
    "n": "propn",
    "v": "aux",
    _ANY_POS: "x",
    _OTHER_POS: "adp|[cs]?conj|det|intj|num|part|pron|prt|punct|sym",
}
_PENN_AND_TREETAGGER = {
    "n": "(?:nnp?|np)s?z?",
    "v": "v[bdhv][dgnpz]?",
    "j": "jj[rs]?",
    "r": "rb[rs]?|wrb|rp",
    _ANY_POS: "fw|afx",
    _OTHER_POS: r"cc|cdz?|dt|ex|in|ls|md|pdt|pos|pr?p[$z]?|sent|to|uh|wdt|wp[$z]?",
}
_CLAWS_5_AND_BNC = {
    "n": "nn[012]|np0",
    "v": "v[bdhv][bdginz]|vm0",
    "j": "aj[0cs]",
    "r": "av[0pq]",
    _ANY_POS: "unc",
    _OTHER_POS: "at0|cj[cst]|crd|dps|dt[0q]|ex0|itj|ord|pn[ipqx]|pr[fp]|pu[lnqr]|to0|xx0|zz0|interj|prep|stop",
}
# Two more digits mark a word of a fixed phrase, as in RR21.
_CLAWS_7 = {
    "n": r"n(?:d|n[ablotu]?|p[dm]?)\d*",
    "v": r"v(?:[bdhv](?:0|d[rz]?|[gn]k?|[imrz])|mk?)\d*",
    "j": r"j(?:j[rt]?|k)\d*",
    "r": r"r(?:a|ex|[gr](?:qv?|[rt])?|[lt]|pk?)\d*",
    _ANY_POS: "fo|fu",
    _OTHER_POS: r"(?:appge|at|bcl|ccb?|cs[antw]?|d(?:a[rt]?|b|d(?:q(?:ge|v)?)?)|ge|i[fiow]|m(?:c(?:ge|mc)?|d|f)"
    r"|pn(?:q[osv]|x)?|pp(?:ge|[hi][os]?|[xy])|uh|xx|zz)\d*",
}
_STTS = {
    "n": "ne",
    "v": "v[amv]?(?:fin|imp|inf|izu|pp)",
    "j": "adja",
    "jr": "adjd",
    "r": "pav|proav|pwav",
    _ANY_POS: "fm|xy",
    _OTHER_POS: "app(?:o|r|rart)|apzr|art|card|ko(?:kom|n|u[is])|p(?:d|i|id|pos|rel|w)(?:at|s)|pper|ptk[a-z]+|trunc",
}
_MULTEXT_EAST = {
    "n": "(?-i:N[cgp][a-z0-9-]*)",
    "v": "(?-i:V[abcmo][a-z0-9-]*)",
    "j": "(?-i:A[fgopqs][a-z0-9-]*)",
    "r": "(?-i:R[a-z-]+)",
    _ANY_POS: "(?-i:X[a-z-]*|Y[a-z-]*)",
    _OTHER_POS: "(?-i:[CIMPQZ]|[CMPQT][a-z-][a-z0-9-]*|D[dighmsw][123-][a-z0-9-]*|S[pt][a-z-]*|S[adgiln])",
}
# EAGLES, the Prague positional tags and TreeTagger's Spanish. Their other word classes are not recognized.
_POSITIONAL = {
    "n": r"nc|n[cp][mfc0][spn0]\w*|nn\S{13}",
    "v": r"v[mas][ismngp]\w{4}|v\S{14}|v[ehlms](?:adj|fin|ger|inf)",
    "j": r"a[qo]\w{4,5}|aa\S{13}",
    "r": r"d[bg]\S{13}",
}
_TAG_SETS = [
    _POS_NAMES,
    _UNIVERSAL,
    _PENN_AND_TREETAGGER,
    _CLAWS_5_AND_BNC,
    _CLAWS_7,
    _STTS,
    _MULTEXT_EAST,
    _POSITIONAL,
]
# Where two tag sets share a tag, the part of speech that excludes fewer occurrences comes first.
_POS_PRIORITY = ["n", "v", "j", "r", "jr", _ANY_POS, _OTHER_POS]


def get_part_of_speech(tag: str) -> str:
    """Return the part of speech that `tag` denotes.

    Parameters
    ----------
    tag : str
        A name such as `noun`, or a tag of Penn, TreeTagger, CLAWS 5 or 7, the BNC, MULTEXT-East, STTS or UD.

    Returns
    -------
    str
        `n` (noun), `v` (verb), `j` (adjective) or `r` (adverb). It is empty for another word class and for a tag
        that is not known. An ambiguous tag such as `NN1-VVB` gives its first reading.
    """
    allowed_pos = get_allowed_parts_of_speech(tag)
    if not allowed_pos or allowed_pos == _ANY_POS:
        return ""
    return allowed_pos[0]


@lru_cache(maxsize=2**16)
def get_allowed_parts_of_speech(tag: str) -> str | None:
    """Return every part of speech that a tag allows.

    Parameters
    ----------
    tag : str
        As for `get_part_of_speech`. Several tags may be joined by `|`.

    Returns
    -------
    str or None
        Some of the letters `nvjr`: for example, `nv` for `NN1-VVB`. It is empty for another word class, such as
        the prepositions, and None if the tag is not known.
    """
    readings = [_parse_single_tag(alternative) for alternative in tag.strip().strip("|").split("|")]
    return None if None in readings else _merge_readings(readings)


def _parse_single_tag(tag: str) -> str | None:
    if (exact_match := _look_up_tag(tag)) is not None:
        return exact_match
    # Features may follow the word class, as in VER:pres and N.Reg.Nom. CLAWS marks a rare reading with @ or %.
    word_class = re.split(r"[.:,=(/\s]", tag)[0]
    readings = [_look_up_tag(part.rstrip("@%")) for part in re.split("[-_+]", word_class)]
    return None if readings[0] is None else _merge_readings(readings)


def _look_up_tag(tag: str) -> str | None:
    for pos in _POS_PRIORITY:
        for tag_set in _TAG_SETS:
            if pos in tag_set and re.fullmatch(tag_set[pos], tag, re.IGNORECASE):
                return pos
    return None


def _merge_readings(readings: list[str | None]) -> str:
    return "".join(dict.fromkeys("".join(filter(None, readings))))
