"""A *type* is a token as it is written in the corpus. The index stores the type ID of each token.

A type's text is the written token with its trailing whitespace, such as `banks ` or `47s`. If the token's *name*
differs from the written token, a NUL and the name follow. The name is the tokeniser's output for it, with the lemmas
and the tag if the corpus has them (see `annotations`). A *word* is a name's token in lower case.
"""


def format_type_text(written: str, space: str, name: str) -> str:
    """Return the text of the type with the form `written`, the trailing whitespace `space` and the `name`."""
    return written + space if written == name else f"{written}{space}\0{name}"


def get_written_form(text: str) -> str:
    """Return the written form of a type, with its trailing whitespace."""
    return text.partition("\0")[0]


def get_type_name(text: str) -> str:
    """Return the name of a type."""
    written, _, name = text.partition("\0")
    return name or written.rstrip()


def get_spelling(text: str) -> str:
    """Return the case-preserving token of a type."""
    return get_type_name(text).partition("\t")[0]
