"""Browsers for the tests of HTML pages. Import the fixture with `from tests.browsers import browser as browser`."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains

PHONE_WIDTH = 390


def require_executable(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


# Given the path of a driver, Selenium downloads nothing and sends no statistics. DNS is disabled in both browsers.
def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = require_executable("chromium", "chromium-browser", "google-chrome")
    for flag in ("headless", "disable-gpu", "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(require_executable("chromedriver")))


def start_firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = require_executable("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    return webdriver.Firefox(options, webdriver.FirefoxService(require_executable("geckodriver")))


class BrowserPage:
    """A WebDriver wrapper that locates elements by CSS selectors."""

    def __init__(self, driver, directory):
        self.driver, self.directory = driver, directory

    def open(self, name):
        self.driver.get("about:blank")  # Discard the state of the previous page, even if it has the same URL.
        self.driver.get((self.directory / name).as_uri())

    def open_on_phone(self, name, color_scheme="light"):
        """Open `name` in a viewport of `PHONE_WIDTH` pixels, and direct all further commands to it.

        A window cannot be resized to that width. An iframe can, and it also sets the page's color scheme.
        """
        host = self.directory / "phone.html"
        host.write_text(
            f'<body style="margin: 0"><iframe src="{name}" width="{PHONE_WIDTH}" height="700"'
            f' style="border: 0; color-scheme: {color_scheme}"></iframe>'
        )
        self.open(host.name)
        self.driver.switch_to.frame(0)

    def find_element(self, selector, text=None):
        script = """const found = [...document.querySelectorAll(arguments[0])]
            .find((e) => arguments[1] === null || e.textContent === arguments[1]);
            found.scrollIntoView({block: "center", inline: "center"});
            return found"""
        return self.driver.execute_script(script, selector, text)

    def map_elements(self, selector, expression="e.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.driver.execute_script(script, selector)

    def press_keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def read_tooltip(self, selector, text):
        ActionChains(self.driver, duration=0).move_to_element(self.find_element(selector, text)).perform()
        return "".join(self.map_elements("[role=tooltip]:not([hidden])"))


@pytest.fixture(scope="module", params=[start_chromium, start_firefox])
def browser(request):
    """A WebDriver for each of Chromium and Firefox. The test is skipped if the browser or its driver is missing."""
    with request.param() as driver:
        driver.set_window_size(1400, 900)
        yield driver
