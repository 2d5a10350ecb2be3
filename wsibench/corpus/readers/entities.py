"""Character references such as `&amp;`, which vertical files and WikiExtractor write in place of characters."""

import html
import re
from html.entities import html5

_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]+;)")


def unescape_entities(text: str) -> str:
    """Replace each complete reference in `text`. `html.unescape` alone would also turn `Q&notes` into `Q¬es`."""
    if "&" not in text:
        return text
    return _ENTITY.sub(_decode_entity, text)


def _decode_entity(match: re.Match[str]) -> str:
    if match[1].startswith("#"):
        return html.unescape(match[0])
    return html5.get(match[1], match[0])
