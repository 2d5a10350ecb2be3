"""Browser tests of the page of `wsibench senses`, in Chromium and in Firefox."""

import csv
import re
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from tests.browsers import PHONE_WIDTH, BrowserPage
from tests.browsers import browser as browser
from tests.helpers import read_csv_rows, write_file, write_plugin

pytestmark = pytest.mark.slow

INDUCER_BODY = """labels = [int('river' in c.text) for c in word.contexts]
        return wsibench.Senses(labels, {0: ['money', '<i>loan'], 1: ['river', 'mud']})"""
DATASET_OVERRIDES = ["dataset=file", "dataset.path=uses.csv"]


@pytest.fixture
def page(browser, tmp_path):
    return BrowserPage(browser, tmp_path)


@pytest.fixture
def write_page(cli):
    """Return a function that writes a dataset of `rows` and its report, `page.html`."""

    def write_dataset_page(rows, *arguments, columns=("word", "context", "group")):
        with Path("uses.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([columns, *rows])
        plugin_override = write_plugin(INDUCER_BODY)
        options = ["--seeds=1", "--output=page.html"]
        return cli("senses", "inducer=mine", plugin_override, *DATASET_OVERRIDES, *options, *arguments)

    return write_dataset_page


def make_rows(word, river_counts=(2, 6), group_size=8):
    """Return the occurrences of `word` in groups 1, 2, ..., with `river_counts` of them in sense 1."""
    return [
        (word, f"The {'river' if index < river_count else 'cash'} {word} {group}-{index}.", group)
        for group, river_count in enumerate(river_counts, 1)
        for index in range(group_size)
    ]


def test_page_rare_sense_is_neither_0_nor_100_percent(page, write_page):
    stdout = write_page([*make_rows("bank", [1], 200), *make_rows("mill", [0], 200)]).out
    page.open("page.html")
    assert page.map_elements("dt") == ["Sense 0 (>99%)", "Sense 1 (<1%)", "Sense 0 (100%)"]
    assert page.map_elements("td.bar") == [">99% (97–100)", "<1% (0–3)", "100% (98–100)"]
    assert page.map_elements("main > .scroll td:last-child") == [">99%", "100%"]
    assert "Sense 1 (<1%)" in stdout and re.search(r"\nbank .* >99%\nmill .* 100%\n", stdout)


def test_page_interval_of_rare_sense_has_nonzero_width(page, write_page):
    write_page(make_rows("bank", [1], 2000))
    page.open("page.html")
    assert page.map_elements("td.bar") == [">99% (99–100)", "<1% (0–1)"]


def test_word_link_targets_same_word_after_ranking_changes(page, write_page):
    words = ["top", "ice cream", "ice%20cream", "Fuß", 'a"#b']
    write_page([row for index, word in enumerate(words) for row in make_rows(word, (0, 2 * index))])
    page.open("page.html")
    links = page.map_elements("tbody a", "[e.textContent, e.hash]")
    write_page([row for index, word in enumerate(words) for row in make_rows(word, (8, 2 * index))])
    page.open("page.html")
    assert page.map_elements("tbody a") != [word for word, _ in links] and len(links) == len(words)
    for word, fragment in [*links, ("Fuß", "#word-Fuß")]:
        page.driver.execute_script("location.hash = arguments[0]", fragment)
        assert page.map_elements(":target h2") == [word]


def search_text(page, query):
    """Type `query`, and return the displayed text of each line that matches."""
    text_input = page.find_element("[name=text]")
    text_input.send_keys(Keys.CONTROL, "a")
    text_input.send_keys(Keys.DELETE, query)
    return page.map_elements(".uses li:not([hidden]) > span", "e.innerText")


def get_highlighted_texts(page):
    """Return the text of each highlighted range whose two ends are displayed."""
    return page.driver.execute_script(
        """return [...CSS.highlights.get("match")]
            .filter((match) => [match.startContainer, match.endContainer]
                .every((node) => node.parentElement.checkVisibility()))
            .map((match) => {
                const range = new Range();
                range.setStart(match.startContainer, match.startOffset);
                range.setEnd(match.endContainer, match.endOffset);
                return range.toString();
            })"""
    )


def test_text_filter_finds_and_highlights_matches_outside_shortened_line(page, write_page):
    padding = "and so on " * 30
    contexts = [
        f"Otter <img src=x> {padding}bank {padding}one",
        f"two {padding}bank {padding}OTTER</span>",
        f"three {padding}an otter bank {padding}otter",
        f"four {padding}an otter bank {padding}end",
        f"five {padding}bank",
    ]
    write_page([("bank", context, "") for context in contexts])
    page.open("page.html")
    shortened_lines = search_text(page, "")
    assert len(shortened_lines) == 5 and all(len(line) < 330 for line in shortened_lines)
    assert search_text(page, "otter") == [*contexts[:3], shortened_lines[3]]
    assert get_highlighted_texts(page) == ["Otter", "OTTER", "otter", "otter", "otter"]
    assert page.map_elements("output") == ["4 of 5 lines"] and not page.map_elements("img")
    search_text(page, "otter  bank an")
    assert get_highlighted_texts(page) == ["otter bank an"] * 2
    assert search_text(page, "o.ter (") == []
    assert search_text(page, "") == shortened_lines and get_highlighted_texts(page) == []


@pytest.mark.parametrize(
    ("query", "whole_word_texts", "partial_texts"),
    [
        ("art", ["art's", "l’art", "start art"], ["start", "artär", "art2"]),
        ("år", ["År", "ett år."], ["får", "året"]),
        ("мир", ["МИР,"], ["мирный", "кумир"]),
        ("कम", ["कम है"], ["कमी"]),
        ("银行", ["我去银行取钱"], []),
        ("学", ["学 ,"], ["我们的大学很好"]),
        ("ha ha", ["aha ha ha"], ["aha ha"]),
    ],
)
def test_text_filter_whole_words_excludes_partial_matches(page, write_page, query, whole_word_texts, partial_texts):
    contexts = [f"bank {text}" for text in [*whole_word_texts, *partial_texts]]
    write_page([("bank", context, "") for context in [*contexts, "bank"]], "language=en")
    page.open("page.html")
    assert search_text(page, query) == contexts
    page.find_element("[name=wholeWords]").click()
    assert search_text(page, query) == contexts[: len(whole_word_texts)]
    assert [text.lower() for text in get_highlighted_texts(page)] == [query] * len(whole_word_texts)


def test_text_filter_ignores_unicode_normalization_form(page, cli):
    write_file("texts/a.txt", "The cafe\u0301 by the bank.\nThe cafe by the bank.")
    cli("senses", "bank", "inducer=one_cluster", "corpus=file", "corpus.path=texts", "--output=page.html")
    page.open("page.html")
    assert search_text(page, "café") == search_text(page, "cafe\u0301") == ["The café by the bank."]


def test_filters_combine_and_affect_only_their_word(page, write_page):
    markup = "A river bank </script><img src=x> & =1"
    write_page([*make_rows("bank"), ("bank", markup, 1), *make_rows("mill", (4, 4))])
    page.open("page.html")
    for selector in ("#word-mill summary", "#word-bank summary"):
        page.find_element(selector).click()
    page.find_element("#word-mill [name=text]").send_keys("2-7")
    for name, expected_count in [("sense", 9), ("group", 3)]:
        page.find_element(f"#word-bank [name={name}]").send_keys("1")
        assert page.map_elements("#word-bank output") == [f"{expected_count} of 17 lines"]
    assert search_text(page, "IMG") == [markup, "The cash mill 2-7."]
    assert sorted(get_highlighted_texts(page)) == ["2-7", "img"] and not page.map_elements("img")


def test_filters_restored_by_back_navigation_are_applied(page, write_page):
    write_page(make_rows("bank"))
    page.open("page.html")
    page.find_element("[name=group]").send_keys("2")
    expected_lines = search_text(page, "cash")
    # An unload listener disables the back/forward cache, so the browser parses the page again and restores the form.
    page.driver.execute_script("window.isCached = true; addEventListener('unload', () => {})")
    page.driver.get(write_file("other.html", "<p>Other").absolute().as_uri())
    page.driver.back()
    assert not page.driver.execute_script("return window.isCached")
    assert page.map_elements("[name=text], [name=group]", "e.value") == ["cash", "1"]
    assert page.map_elements(".uses li:not([hidden]) > span") == expected_lines and len(expected_lines) == 2


def test_page_shows_years_of_groups_and_date_of_lines(page, write_page, cli):
    rows = [(*row, f"{1750 + 50 * row[2] + index % 8}-03") for index, row in enumerate(make_rows("bank", (1, 4, 7)))]
    stdout = write_page(rows, "--save=saved", columns=("word", "context", "group", "date")).out
    cli("tag", "saved", "plugins=[mine.py]", *DATASET_OVERRIDES, "--output=tagged.html")
    years = ["1800–1807", "1850–1857", "1900–1907"]
    groups = ["1 (1800–1807)", "2 (1850–1857)", "3 (1900–1907)"]
    assert all(group in stdout for group in groups)
    for name in ("page.html", "tagged.html"):
        page.open(name)
        assert page.map_elements("[aria-label^=Shares] tbody th") == groups
        assert page.map_elements("[aria-label^=Change] tbody th") == [*groups[:2], *groups[1:]]
        assert page.map_elements("[name=group] option") == ["all", *groups]
        assert page.map_elements("figure text")[3:] == years
        assert [text.split(", ")[0] for text in page.map_elements(".uses small")] == [row[3] for row in rows]
        assert page.map_elements("td.bar", "e.style.getPropertyValue('--share')")[:2] == ["88%", "12%"]


def test_page_adds_years_only_to_groups_without_one_and_leaves_export_unchanged(page, write_page):
    dates = [("1850s", "1851"), ("new", "2001"), ("new", ""), ("old", "unknown"), ("", "1999")]
    write_page(
        [("bank", "A bank", *row) for row in dates], "--output=out.csv", columns=("word", "context", "group", "Year")
    )
    page.open("page.html")
    assert page.map_elements("[name=group] option") == ["all", "none", "1850s", "new (2001)", "old"]
    exported_rows = read_csv_rows("out.csv")
    assert [(row["group"], row["year"]) for row in exported_rows] == dates and "date" not in exported_rows[0]


def test_senses_are_labelled_by_name_or_keywords(page, write_page, cli):
    rows = [(*row, "gold") for row in make_rows("bank", (1, 2, 3))]
    write_page(rows, "--save=saved", columns=("word", "context", "group", "sense"))
    write_file("saved/names.csv", "word,sense,name\nbank,1,shore\n")
    cli("tag", "saved", "plugins=[mine.py]", *DATASET_OVERRIDES, "--output=tagged.html")
    for name, second_label in [("page.html", "1: river, mud"), ("tagged.html", "shore")]:
        page.open(name)
        labels = ["0: money, <i>loan", second_label]
        assert page.map_elements("[name=sense] option") == ["all", *labels]
        assert page.map_elements("figcaption span", "e.textContent.trim()") == labels
        for table in ("Shares", "Gold"):
            headers = page.map_elements(f"[aria-label^={table}] thead th", "e.innerText.replace('\\n', ': ')")
            assert headers[-2:] == labels


def test_print_style_clips_no_table(page, write_page):
    write_page([row for index in range(46) for row in make_rows(f"word{index}")])
    page.open("page.html")
    is_clipped = "e.scrollHeight > e.clientHeight"
    assert page.map_elements(".scroll", is_clipped)[0]
    # WebDriver cannot emulate a media type, so the print rules are enabled on the screen.
    page.driver.execute_script(
        """for (const rule of document.styleSheets[0].cssRules)
            if (rule.media?.mediaText === "print") rule.media.mediaText = "all" """
    )
    assert not any(page.map_elements(".scroll", is_clipped))


def test_overview_on_phone_shows_word_beside_change_and_any_other_column(page, write_page):
    write_page([*make_rows("bank"), *make_rows("Donaudampfschifffahrtsgesellschaftskapitän")], "--seeds=2")
    page.open_on_phone("page.html")
    is_visible = """[e.getBoundingClientRect()].every((box) => [box.left + 2, box.right - 2]
        .every((x) => e.contains(document.elementFromPoint(x, box.top + box.height / 2))))"""

    def get_visible_titles():
        return set(page.map_elements("main > .scroll thead th", f"{is_visible} && e.textContent"))

    assert {"Word", "Change"} <= get_visible_titles() and "Unstable" not in get_visible_titles()
    page.driver.execute_script("document.querySelector('.scroll').scrollLeft = 1000")
    assert {"Word", "Unstable"} <= get_visible_titles()
    assert page.map_elements("main > .scroll tbody th", is_visible) == [True, True]
    assert page.map_elements("html", "e.scrollWidth")[0] <= PHONE_WIDTH


def compute_luminance(color):
    """Return the WCAG relative luminance of an opaque CSS `rgb()` color."""
    channels = [int(value) / 255 for value in re.fullmatch(r"rgb\((\d+), (\d+), (\d+)\)", color).groups()]
    red, green, blue = (value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_highlights_have_sufficient_contrast(page, write_page, color_scheme):
    write_page(make_rows("bank"))
    page.open_on_phone("page.html", color_scheme)
    (background,) = page.map_elements("body", "getComputedStyle(e).backgroundColor")
    assert (compute_luminance(background) < 0.5) == (color_scheme == "dark")
    for selector, pseudo_element in [("mark, .uses b", ""), (".uses li > span", "::highlight(match)")]:
        expression = f"['color', 'backgroundColor'].map((name) => getComputedStyle(e, '{pseudo_element}')[name])"
        color_pairs = page.map_elements(selector, expression)
        luminances = [sorted(map(compute_luminance, colors)) for colors in color_pairs]
        assert min((lighter + 0.05) / (darker + 0.05) for darker, lighter in luminances) >= 4.5
