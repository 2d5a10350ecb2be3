"""Browser tests of the leaderboard page in Chromium and in Firefox."""

import re
from dataclasses import replace
from statistics import fmean

import lxml.html
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from sklearn.metrics import adjusted_rand_score

import wsibench
from tests.browsers import PHONE_WIDTH
from tests.browsers import browser as browser
from tests.helpers import write_file
from tests.reporting.page_site import GOLD, GOLD_BOARD, LONG_ROW_LABEL, SPECIAL_CHARACTERS, UNLABELLED_BOARD, WORDS
from tests.reporting.page_site import browser_page as browser_page
from tests.reporting.page_site import site_directory as site_directory
from wsibench.leaderboards.boards import load_boards
from wsibench.metrics.catalog import MetricCatalog
from wsibench.metrics.keys import get_top_label, read_key
from wsibench.reporting import views
from wsibench.reporting.overview import build_overview_table
from wsibench.reporting.page import render_leaderboard_html
from wsibench.reporting.table import NumberCell
from wsibench.store.repository import Store


@pytest.fixture(scope="module")
def stored_rows(site_directory):
    return {row["label"]: row for row in wsibench.leaderboard(site_directory / "results", dataset="gold.csv")}


def get_top_labels(answers):
    return [get_top_label(answers[id]) for id in sorted(answers, key=int)]


@pytest.fixture(scope="module")
def ari_scores(stored_rows):
    """For each row and word, scikit-learn's adjusted Rand index of each seed's stored answers."""

    def compute_ari(answers):
        return adjusted_rand_score(GOLD, get_top_labels(answers))

    keys = {label: [read_key(path) for path in row["answers"]] for label, row in stored_rows.items()}
    return {label: {word: [compute_ari(key[word]) for key in seeds] for word in WORDS} for label, seeds in keys.items()}


@pytest.mark.slow
def test_page_describes_every_column_and_system(site_directory):
    page = lxml.html.parse(site_directory / "page.html")
    assert len(page.xpath("//section")) == 4
    assert [title.text_content() for title in page.xpath("//th[not(@data-about)]")] == []
    assert page.xpath("//table[@class='sortable']//td[contains(@class, 'name')][not(@data-about)]") == []
    terms = {term.text: term.getnext().text for term in page.xpath("//section[@id='file-gold-csv']//dt")}
    assert terms["mine"] == "The inducer mine, of the plugin mine.py."
    assert terms["random"].startswith("Baseline") and "shuffled" in terms["†"] and "ari" in terms["95% CI"]
    assert not page.xpath("//*[@src or (@href and not(starts-with(@href, '#')))]")


def test_page_describes_options_in_row_label(cli):
    cli("inducer=random", "inducer.k=3", "convert=hard")
    (description,) = set(
        lxml.html.fromstring(cli("leaderboard", "--format=html").out).xpath("//dd[contains(., 'k: ')]/text()")
    )
    assert description.splitlines()[1].removeprefix("k: ") in " ".join(cli("list", "random").out.split())


@pytest.mark.slow
def test_page_section_anchor_is_stable_and_unique_per_dataset(cli):
    def get_section_signatures():
        page = lxml.html.fromstring(cli("leaderboard", "--format=html").out)
        return {
            section.get("id"): re.search(r"data:\w+", section.text_content())[0] for section in page.xpath("//section")
        }

    write_file("z.csv", "word,context,sense\nw,a w,1\nw,b w,2\n")
    cli("inducer=random", "dataset=file", "dataset.path=z.csv")
    previous_signatures = get_section_signatures()
    cli("inducer=random")
    assert (
        list(previous_signatures) == ["file-z-csv"] and previous_signatures.items() < get_section_signatures().items()
    )
    write_file("z.csv", "word,context,sense\nw,c w,1\nw,d w,2\n")
    cli("inducer=random", "dataset=file", "dataset.path=z.csv")
    assert len([name for name in get_section_signatures() if name.startswith("file-z-csv-")]) == 2


@pytest.mark.slow
def test_tooltip_on_hover_shows_description(browser_page):
    entropy = MetricCatalog()["conditional_entropy"]
    assert (
        browser_page.read_tooltip(f"{GOLD_BOARD} th", entropy.column)
        == f"{entropy.name}: {entropy.meaning} Lower is better."
    )
    assert browser_page.read_tooltip(f"{GOLD_BOARD} td", "one_cluster") == "Baseline: one cluster for each word."
    assert "shuffled" in browser_page.read_tooltip(f"{GOLD_BOARD} td.trivial", None)
    assert "adjusted Rand index" in browser_page.read_tooltip(f"{UNLABELLED_BOARD} th", "Agree")
    browser_page.press_keys(Keys.ESCAPE)
    assert not browser_page.map_elements("[role=tooltip]:not([hidden])")


@pytest.mark.slow
def test_supervision_filter_hides_other_rows(browser_page):
    def select_supervision(name):
        browser_page.find_element(f"{GOLD_BOARD} .filter option", name).click()
        return browser_page.map_elements(f"{GOLD_BOARD} > .scroll:first-of-type tr:not([hidden]) td.name")

    assert set(select_supervision("corpus")) == {"one_cluster", "singletons", "random"}
    assert [label.startswith("mine") for label in select_supervision("undeclared")] == [True] * 4
    assert len(select_supervision("all")) == 7


@pytest.mark.slow
def test_table_sort_uses_exact_values_and_puts_best_first(browser_page, stored_rows):
    def sort_by_column(title, name):
        browser_page.find_element(f"{GOLD_BOARD} th", title).click()
        return [
            stored_rows[label]["metrics"][name]
            for label in browser_page.map_elements(f"{GOLD_BOARD} > .scroll:first-of-type td.name")
        ]

    clusters = sort_by_column("Clusters", "clusters")
    assert clusters == sorted(clusters, reverse=True)
    assert len({round(value, 1) for value in clusters}) < len(set(clusters))
    entropies = sort_by_column("H(s|c)", "conditional_entropy")
    assert entropies == sorted(entropies) == sort_by_column("H(s|c)", "conditional_entropy")[::-1]
    for _ in range(2):
        browser_page.find_element("#overview th", "demo").click()
        assert not any(label.startswith("mine") for label in browser_page.map_elements("#overview td.name")[:3])
    header = browser_page.find_element(f"{UNLABELLED_BOARD} th", "Unstable")
    header.click()
    cells = f"td:nth-child({header.get_property('cellIndex') + 1})"
    counts = [
        int(text.split()[0])
        for text in browser_page.map_elements(f"{UNLABELLED_BOARD} > .scroll:first-of-type {cells}")
    ]
    assert counts == sorted(counts) and counts[0] < counts[-1]


def test_curve_plots_with_equal_values_get_separate_panels(browser_page, stored_rows):
    assert browser_page.map_elements(".curve figcaption") == ["mine", LONG_ROW_LABEL]
    points = [f"k={k}: {stored_rows[label]['metrics']['ari']:.3f}" for k, label in [(2, "mine"), (4, "mine k=4")]]
    assert browser_page.map_elements(".curve circle", "e.dataset.about") == points * 2
    assert browser_page.map_elements(".curve .axis-title") == ["ari", "the option k"] * 2
    ticks = list(map(float, browser_page.map_elements(".curve text.y")))
    assert len(ticks) >= 4 and max(ticks) <= stored_rows["mine"]["metrics"]["ari"]
    assert sorted(browser_page.map_elements(f"{GOLD_BOARD} .intervals .label")) == sorted(stored_rows)


def test_heat_map_shows_values_and_legend_and_sorts(browser_page, ari_scores):
    heat_map = f"{GOLD_BOARD} .heat"
    means = {label: {word: fmean(seeds) for word, seeds in words.items()} for label, words in ari_scores.items()}
    values = [value for words in means.values() for value in words.values()]
    assert browser_page.map_elements(f"{GOLD_BOARD} .key")[0] == f"{min(values):.3f}{max(values):.3f}"
    Select(browser_page.find_element(f"{GOLD_BOARD} .wide select")).select_by_visible_text("score of mine k=4")
    displayed_means = [means["mine k=4"][word] for word in browser_page.map_elements(f"{heat_map} thead span")]
    assert displayed_means == pytest.approx(sorted(means["mine k=4"].values(), reverse=True), abs=1e-5)
    title = browser_page.find_element(f"{heat_map} thead th:nth-child(2)")
    title.click()
    expected = [means[label][title.text] for label in browser_page.map_elements(f"{heat_map} tbody th")]
    assert expected == pytest.approx(sorted(expected, reverse=True), abs=1e-5)
    assert list(map(float, browser_page.map_elements(f"{heat_map} td:nth-child(2)"))) == pytest.approx(
        expected, abs=0.0051
    )
    hatching_expression = "[e.parentElement.cells[0].textContent, getComputedStyle(e).backgroundImage !== 'none']"
    assert dict(browser_page.map_elements(f"{heat_map} td:last-child", hatching_expression)) == {
        name: not name.startswith("mine") for name in ari_scores
    }
    assert len(set(browser_page.map_elements(f"{heat_map} td:nth-child(2)", "getComputedStyle(e).backgroundColor"))) > 2


def test_senses_dialog_supports_keyboard_navigation(browser_page, ari_scores):
    heat_map = f"{GOLD_BOARD} .heat"
    assert sum(browser_page.map_elements(f"{heat_map} *", "e.tabIndex >= 0")) == 1
    browser_page.find_element(f"{GOLD_BOARD} .wide select").send_keys(Keys.TAB)
    # In Firefox, the scroll container is also a tab stop.
    if not browser_page.map_elements(f"{heat_map} :focus"):
        browser_page.press_keys(Keys.TAB)
    browser_page.press_keys(Keys.DOWN, Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
    assert browser_page.map_elements("dialog[open] :is(h2, h3)") == ["w00", "mine"]
    browser_page.find_element("dialog [name=next]").click()
    first, second = ari_scores["mine"]["w01"]
    assert first != second
    expected = f"These are the senses of seed 0, whose ari is {first:.3f}. The mean of 2 seeds is "
    assert browser_page.map_elements("dialog h2, dialog .note") == ["w01", f"{expected}{(first + second) / 2:.3f}."]
    browser_page.find_element("dialog [name=previous]").click()
    browser_page.press_keys(Keys.ENTER)
    assert (
        browser_page.map_elements("dialog h2") == [SPECIAL_CHARACTERS]
        and browser_page.map_elements("dialog mark") == ["w"] * 6
    )
    assert all(
        line.startswith(f"{SPECIAL_CHARACTERS} private") for line in browser_page.map_elements("dialog li")
    ) and not browser_page.map_elements("img")
    browser_page.press_keys(Keys.ESCAPE)
    assert not browser_page.map_elements("dialog[open]") and browser_page.map_elements(f"{heat_map} td:focus")


def test_senses_dialog_shows_gold_match_unless_published(browser_page, stored_rows, site_directory):
    labels = get_top_labels(read_key(stored_rows["mine"]["answers"][0])[SPECIAL_CHARACTERS])
    browser_page.find_element(f"{GOLD_BOARD} .heat td").click()
    for label in set(labels):
        senses = [sense for sense, predicted_label in zip(GOLD, labels, strict=True) if predicted_label == label]
        match = f"gold: secret{label} ({senses.count(int(label))} of {len(senses)})"
        assert f"Sense {label}: {len(senses) * 5}% of instances {match}" in browser_page.map_elements("dialog h4")
    browser_page.open("published.html")
    browser_page.find_element(f"{GOLD_BOARD} .heat td").click()
    assert len(browser_page.map_elements("dialog[open] h4")) == 2 and not browser_page.map_elements(
        "dialog :is(.gold, li, table)"
    )
    private_pattern = re.compile(r"secret(?=\d)|private(?=\d+ )")
    matches = [
        set(private_pattern.findall((site_directory / name).read_text())) for name in ("page.html", "published.html")
    ]
    assert matches == [{"secret", "private"}, set()]


def test_page_on_narrow_dark_viewport_is_legible(browser_page):
    browser_page.open_on_phone("page.html", "dark")
    assert browser_page.map_elements("html", f"e.scrollWidth <= {PHONE_WIDTH}") == [True]
    assert min(browser_page.map_elements("svg text, .label, .axis-title", "e.getBoundingClientRect().height")) >= 12
    assert not any(browser_page.map_elements(".label, figcaption, .name", "e.scrollWidth > e.clientWidth"))
    scroll_offsets = browser_page.map_elements(".scroll", "(e.scrollLeft = e.scrollWidth, e.scrollLeft)")
    assert (
        max(scroll_offsets) > PHONE_WIDTH
        and min(browser_page.map_elements(".name", "e.getBoundingClientRect().left")) >= 0
    )
    background_color, text_color = browser_page.map_elements(
        "body", "[getComputedStyle(e).backgroundColor, getComputedStyle(e).color]"
    )[0]
    assert (
        max(map(int, re.findall(r"\d+", background_color))) < 64 < 192 < min(map(int, re.findall(r"\d+", text_color)))
    )


@pytest.fixture
def boards(site_directory):
    return load_boards(Store(site_directory / "results"))


def open_rendered_page(browser_page, boards):
    (browser_page.directory / "rendered.html").write_text(render_leaderboard_html(boards, None, None))
    browser_page.open("rendered.html")


@pytest.mark.slow
def test_page_shows_each_verdict_directly_after_its_heading(browser_page, boards, monkeypatch):
    build_breakdown_table = views.build_breakdown_table
    monkeypatch.setattr(
        views,
        "build_breakdown_table",
        lambda *args, **kwargs: replace(build_breakdown_table(*args, **kwargs), verdict=SPECIAL_CHARACTERS),
    )
    open_rendered_page(browser_page, boards)
    tables = [
        build_overview_table([board for board in boards if board.scored]),
        *map(views.build_ranking_table, boards),
    ]
    tables += [views.build_breakdown_table(board, "pos") for board in boards if board.scored]
    expected = {table.title: table.verdict for table in tables if table.verdict}
    verdicts = browser_page.map_elements(".verdict", "[e.previousElementSibling.textContent, e.innerText]")
    assert len(expected) >= 5 and expected.items() <= dict(verdicts).items() and all(text for _, text in verdicts)
    font_size = "parseFloat(getComputedStyle(e).fontSize)"
    assert min(browser_page.map_elements(".verdict", font_size)) > browser_page.map_elements("body", font_size)[0]


@pytest.mark.slow
def test_notes_and_distinct_remarks_are_collapsed_unless_table_is_empty(browser_page, boards, monkeypatch):
    table = build_overview_table([board for board in boards if board.scored])
    table.remarks = [table.notes[0], SPECIAL_CHARACTERS]
    monkeypatch.setattr("wsibench.reporting.page.build_overview_table", lambda *args, **kwargs: table)
    open_rendered_page(browser_page, boards)
    get_visible_text = "e.checkVisibility() ? e.textContent : ''"
    assert set(browser_page.map_elements("#overview p.note", get_visible_text)) == {""}
    browser_page.find_element("#overview .notes summary").click()
    assert browser_page.map_elements("#overview p.note", get_visible_text) == [*table.notes, SPECIAL_CHARACTERS]
    table.columns = [replace(column, cells=[]) for column in table.columns]
    open_rendered_page(browser_page, boards)
    assert all(browser_page.map_elements("#overview p.note", get_visible_text))


@pytest.mark.slow
def test_tooltip_and_glossary_explain_each_marker_of_a_cell(browser_page, boards, monkeypatch):
    table = build_overview_table([board for board in boards if board.scored])
    cells = next(column for column in table.columns if not column.is_text).cells
    cells[:2] = NumberCell("9.1≈", 9.1), NumberCell("9.2≈†", 9.2)
    monkeypatch.setattr("wsibench.reporting.page.build_overview_table", lambda *args, **kwargs: table)
    open_rendered_page(browser_page, boards)
    terms = dict(browser_page.map_elements("#overview dt", "[e.textContent, e.nextElementSibling.textContent]"))
    assert terms["≈"] == "A paired test cannot distinguish the score from the best in its column."
    assert browser_page.read_tooltip("#overview td", "9.1≈") == f"≈ {terms['≈']}"
    assert browser_page.read_tooltip("#overview td", "9.2≈†") == f"≈ {terms['≈']}\n† {terms['†']}"
    assert {"9.1≈", "9.2≈†"} & set(browser_page.map_elements("#overview td.trivial")) == {"9.2≈†"}


@pytest.mark.slow
def test_dataset_caveat_is_visible_while_notes_are_collapsed(browser_page):
    assert "synthetic and model-labelled" in browser_page.map_elements("#demo", "e.innerText")[0]


@pytest.mark.slow
def test_dialog_percentage_is_0_or_100_only_if_exact(browser_page):
    script = "return [[0, 2], [100, 2], [100, 1], [50, 2]].map((pair) => formatPercentage(...pair))"
    assert browser_page.driver.execute_script(script) == ["<1%", ">99%", "100%", "50%"]
