"""Browser tests of scrolling, touch, focus and history on the leaderboard page."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from tests.browsers import browser as browser
from tests.reporting.page_site import GOLD_BOARD, SPECIAL_CHARACTERS, WORDS
from tests.reporting.page_site import browser_page as browser_page
from tests.reporting.page_site import site_directory as site_directory
from wsibench.reporting.sense_encoding import encode_senses
from wsibench.stats.sense_summary import SenseSummary

pytestmark = pytest.mark.slow

HEAT_MAP = f"{GOLD_BOARD} .heat"
MAIN_TABLE = f"{GOLD_BOARD} > .scroll:first-of-type"


def wait_for_frames(browser_page, frame_count=3):
    """Wait until the browser has delivered the pending scroll and resize events."""
    script = "const step = (n) => n ? requestAnimationFrame(() => step(n - 1)) : arguments[1](); step(arguments[0])"
    browser_page.driver.execute_async_script(script, frame_count)


def wait_until(browser_page, expression):
    WebDriverWait(browser_page.driver, 10, 0.05).until(lambda driver: driver.execute_script(f"return {expression}"))


def test_table_shows_scroll_cues_only_while_columns_are_cut(browser_page):
    def get_cues(scroll_offset):
        browser_page.map_elements(MAIN_TABLE, f"e.scrollLeft = {scroll_offset}")
        wait_for_frames(browser_page)
        is_present = {
            "hint": "e.previousElementSibling.checkVisibility() && e.previousElementSibling.matches('.scroll-hint')",
            "left": "getComputedStyle(e.querySelector('.name'), '::before').backgroundImage !== 'none'",
            "right": "getComputedStyle(e).maskImage !== 'none'",
        }
        return {cue for cue, expression in is_present.items() if browser_page.map_elements(MAIN_TABLE, expression)[0]}

    browser_page.open_on_phone("page.html")
    assert [get_cues(0), get_cues(100), get_cues(9999)] == [
        {"hint", "right"},
        {"hint", "left", "right"},
        {"hint", "left"},
    ]
    assert browser_page.map_elements(f"{GOLD_BOARD} .wide .scroll-hint", "e.checkVisibility()") == [True]
    browser_page.map_elements("body", "e.style.cssText = 'width: 3000px; max-width: none'")
    assert get_cues(0) == set()


def test_heat_map_keeps_focused_cell_clear_of_sticky_column(browser_page):
    browser_page.open_on_phone("page.html")
    browser_page.find_element(f"{HEAT_MAP} tbody th").click()
    browser_page.press_keys(Keys.END)
    gap = "e.getBoundingClientRect().left - e.parentElement.cells[0].getBoundingClientRect().right"
    for _ in WORDS[1:]:
        browser_page.press_keys(Keys.LEFT)
        assert browser_page.map_elements(f"{HEAT_MAP} td:focus", gap)[0] > -1


def test_heat_map_word_sort_keeps_system_order(browser_page):
    def get_scores():
        return browser_page.map_elements(f"{HEAT_MAP} td", "e.dataset.about")

    scores, ranking = get_scores(), browser_page.map_elements(f"{HEAT_MAP} tbody th")
    for _ in range(2):
        browser_page.find_element(f"{HEAT_MAP} thead th", "w03").click()
    systems = browser_page.map_elements(f"{HEAT_MAP} tbody th")
    Select(browser_page.find_element(f"{GOLD_BOARD} .wide select")).select_by_visible_text("score of random")
    assert browser_page.map_elements(f"{HEAT_MAP} tbody th") == systems != ranking
    assert browser_page.map_elements(f"{HEAT_MAP} [aria-sort]") == ["w03"]
    words = browser_page.map_elements(f"{HEAT_MAP} thead span")
    assert words != sorted(words) and sorted(get_scores()) == sorted(scores)
    assert [text.split(": ")[0] for text in get_scores()] == [f"{s} on {word}" for s in systems for word in words]
    browser_page.find_element(f"{HEAT_MAP} .opens").click()
    browser_page.find_element("dialog [name=next]").click()
    assert browser_page.map_elements("dialog h2") == [words[1]]


def test_header_tap_first_describes_and_then_sorts(browser_page):
    def tap_header(title):
        actions = ActionBuilder(browser_page.driver, mouse=PointerInput("touch", "finger"), duration=0)
        actions.pointer_action.move_to(browser_page.find_element(f"{MAIN_TABLE} th", title)).pointer_down().pointer_up()
        browser_page.driver.execute_script("window.clicked = false; document.onclick = () => (window.clicked = true)")
        actions.perform()
        wait_until(browser_page, "window.clicked")
        return browser_page.map_elements(f"{MAIN_TABLE} [aria-sort]")

    assert tap_header("Clusters") == tap_header("Seeds") == []
    (tooltip,) = browser_page.map_elements("[role=tooltip]:not([hidden])")
    assert "seed" in tooltip and tooltip.endswith("Tap again to sort.")
    assert tap_header("Seeds") == ["Seeds"]
    browser_page.find_element(f"{MAIN_TABLE} th", "Clusters").click()
    assert browser_page.map_elements(f"{MAIN_TABLE} [aria-sort]") == ["Clusters"]


def test_senses_dialog_keeps_headings_visible_when_scrolled(browser_page):
    browser_page.open_on_phone("page.html")
    browser_page.find_element(f"{HEAT_MAP} .opens").click()
    browser_page.map_elements("dialog", "e.style.height = '300px'")
    assert browser_page.map_elements("dialog", "(e.scrollTop = 9999, e.scrollTop)")[0] > 100
    wait_for_frames(browser_page)
    is_topmost = "(({x, y}) => document.elementFromPoint(x + 2, y + 4) === e)(e.getBoundingClientRect())"
    assert browser_page.map_elements("dialog :is(h2, h3)", is_topmost) == [True, True]


def test_senses_dialog_does_not_scroll_page_behind_it(browser_page):
    def scroll_wheel():
        """Scroll over the backdrop and over the dialog, and return the change in the page's offset."""
        (initial_offset,) = browser_page.map_elements("html", "e.scrollTop")
        for x in (20, 700):
            ActionChains(browser_page.driver).scroll_from_origin(ScrollOrigin.from_viewport(x, 300), 0, -200).perform()
        wait_for_frames(browser_page, 20)
        return browser_page.map_elements("html", "e.scrollTop")[0] - initial_offset

    browser_page.find_element(f"{HEAT_MAP} .opens").click()
    assert scroll_wheel() == 0
    browser_page.press_keys(Keys.ESCAPE)
    wait_until(browser_page, "!history.state")
    assert scroll_wheel() < 0


def test_senses_dialog_closes_on_back_and_leaves_no_history_entry(browser_page):
    def get_state():
        wait_for_frames(browser_page)
        state = "[location.hash, e.scrollTop, e.querySelector('dialog').open]"
        return browser_page.map_elements("html", state)[0]

    browser_page.find_element(f"{GOLD_BOARD} h2 a").click()
    cell = browser_page.find_element(f"{HEAT_MAP} .opens")
    initial_state = pytest.approx(get_state(), abs=1)
    cell.click()
    browser_page.find_element("dialog [name=next]").click()
    browser_page.driver.back()
    assert get_state() == initial_state and browser_page.map_elements(f"{HEAT_MAP} td:focus")
    cell.click()
    browser_page.find_element("dialog button", "Close").click()
    wait_until(browser_page, "!history.state")
    assert get_state() == initial_state and browser_page.map_elements(f"{HEAT_MAP} td:focus")
    browser_page.driver.back()
    assert get_state()[0] == ""


def test_sense_encoding_round_trips_through_browser(browser_page):
    words = ["", "a b!", "замок", SPECIAL_CHARACTERS, *map(str, range(2000))]
    senses = [SenseSummary("x", 0.874, words, ["7"], {"__proto__": 10**6, "x": 42}), SenseSummary("", 0)]
    script = """return decodeSenses(arguments[0], arguments[0].systems[0][3])
        .map((sense) => [sense.label, sense.percentage, sense.words, sense.examples, [...sense.gold]])"""
    assert browser_page.driver.execute_script(script, encode_senses([{3: senses}])) == [
        ["x", 87, words, ["7"], [["__proto__", 10**6], ["x", 42]]],
        ["", 0, [], [], []],
    ]
