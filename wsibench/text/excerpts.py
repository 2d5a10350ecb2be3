"""The text around a target, for display."""

Excerpt = tuple[str, str, str]
"""The left context, the target and the right context."""


def split_at_span(text: str, span: tuple[int, int]) -> Excerpt:
    return text[: span[0]], text[span[0] : span[1]], text[span[1] :]


def split_overflow(excerpt: Excerpt, width: int = 160) -> tuple[str, Excerpt, str]:
    """Shorten each side of `excerpt` at a space, to at most `width` characters.

    Return the text that was removed on the left, the shortened excerpt, and the text that was removed on the right.
    """
    left, target, right = excerpt
    short_left = left[-width:].split(" ", 1)[-1] if len(left) > width else left
    short_right = right[:width].rsplit(" ", 1)[0] if len(right) > width else right
    return left.removesuffix(short_left), (short_left, target, short_right), right.removeprefix(short_right)


def truncate_excerpt(excerpt: Excerpt, width: int = 160) -> Excerpt:
    """Return `excerpt` with each side truncated at a space, to at most `width` characters and an ellipsis."""
    left_overflow, (left, target, right), right_overflow = split_overflow(excerpt, width)
    return f"… {left}" if left_overflow else left, target, f"{right} …" if right_overflow else right
