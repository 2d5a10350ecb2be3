import contextlib
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import CASES, write_file
from wsibench import InputError, read_key, write_key
from wsibench.inducers import conversions
from wsibench.io import limits

field_strategy = st.text(st.sampled_from("ab01 /%!2F\t\n\u00a0é."), min_size=1, max_size=6) | st.sampled_from(
    ["NA", "null", "1.0"]
)
answers_strategy = st.dictionaries(
    field_strategy, st.dictionaries(field_strategy, st.floats(1e-9, 1e9), max_size=3), min_size=1, max_size=3
)


@given(st.dictionaries(field_strategy, answers_strategy, max_size=3))
def test_write_key_round_trips_through_read_key(key):
    write_key(key, "a.key")
    assert read_key("a.key") == key


@given(st.binary(max_size=40) | st.text("ab /-.1e\n!nif", max_size=30).map(str.encode))
def test_read_key_malformed_content_raises_only_input_error(content):
    with contextlib.suppress(InputError):
        assert isinstance(read_key(write_file("a.key", content)), dict)


def test_read_key_plain_and_gzip_parses_weights_comments_and_bom():
    content = "\ufeffw 01 a/2 b/4 !! comment\r\nw 1 a/2 b\r\n\r\nv 1 a a\nv 2\n"
    expected = {"w": {"01": {"a": 2, "b": 4}, "1": {"a": 1, "b": 1}}, "v": {"1": {"a": 1}, "2": {}}}
    assert (
        read_key(write_file("a.key", content))
        == read_key(write_file("a.key.gz", gzip.compress(content.encode())))
        == expected
    )


@pytest.mark.parametrize("line", ["w 2 a/-1", "w 2 a/nan", "w 2 a/inf", "w 1 b", "w", "w 2 a/b"])
def test_read_key_invalid_line_reports_file_and_line_number(line):
    with pytest.raises(InputError, match=r"a\.key, line 2"):
        read_key(write_file("a.key", f"w 1 a\n{line}\n"))


def test_read_key_over_line_length_or_decompression_limit_raises():
    with pytest.raises(InputError, match="longer than the limit"):
        read_key(write_file("a.key", "x" * (limits.MAX_LINE_LENGTH + 1)))
    with pytest.raises(InputError, match="expands past the limit"):
        read_key(write_file("a.key.gz", gzip.compress((b" " * 2**20 + b"\n") * 70)))


@pytest.mark.parametrize(
    ("conversion", "expected"),
    [
        (conversions.AsGiven(), {"b": 48, "a": 48, "c": 4}),
        (conversions.Hard(), {"a": 1}),
        (conversions.Threshold(0.2), {"a": 48, "b": 48}),
        (conversions.Threshold(0.9), {"a": 48, "b": 48}),
        (conversions.TopN(1), {"a": 48}),
        (conversions.A1000(), {"a": 1048, "b": 1048, "c": 1004}),
        (conversions.R5A1000(), {"a": 1048, "b": 1048}),
    ],
)
def test_conversion_returns_expected_weights(conversion, expected):
    assert conversion.convert({"b": 48, "a": 48, "c": 4}) == expected


@pytest.mark.parametrize(
    ("labels", "suggestion"),
    [
        ("c0 0.73", "c0/0.73"),
        ("0 0.73 1 0.27", "0/0.73"),
        ("c0 0,73", "c0/0.73"),
        ("c0 1e-05", "c0/1e-05"),
        ("c0 12 c1 3", "c0/12"),
        ("c0:0.73 c1:0.27", "c0/0.73"),
        ("c0,0.73", "c0/0.73"),
    ],
)
def test_weight_without_slash_is_rejected_with_suggestion(labels, suggestion):
    with pytest.raises(InputError, match=f"line 1: .*Write {suggestion},"):
        read_key(write_file("system.key", f"w 1 {labels}\n"))


@pytest.mark.parametrize("labels", ["1.1 1.2", "3 7", "P 538412", "2a 3", "add%2:30:00:: add%2:32:01::", "bank.n.1"])
def test_labels_that_resemble_weights_are_accepted(labels):
    key = read_key(write_file("system.key", f"w 1 {labels}\nw 2 a\n"))
    assert key["w"]["1"] == dict.fromkeys(labels.split(), 1)


def test_submission_with_space_before_weight_is_not_scored(cli):
    write_file("gold.key", "".join(f"w0.n w0.n.{index} s{index % 2}\n" for index in range(12)))
    result = cli("score", "gold.key", CASES / "keys" / "space_weight.key", "--format", "md", status=1)
    assert "not scored; 12 bad lines" in result.err and "Write c0/0.50" in result.err
