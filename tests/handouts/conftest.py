import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image

FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"


class Browser:
    """A reader of a page, with a mouse and a keyboard."""

    def __init__(self, driver):
        from selenium.webdriver import Keys

        self.driver, self.keys = driver, Keys

    def resize(self, width, height, is_phone=False):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 2 if is_phone else 1, "mobile": is_phone}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, path, width=1440, height=860, is_phone=False):
        self.resize(width, height, is_phone)
        self.driver.get("about:blank")
        self.driver.get(path.as_uri())
        self.wait(lambda: self.all("body.ready, iframe"))

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 30, 0.03).until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def __getitem__(self, selector):
        return self.all(selector)[0]

    def text(self, selector):
        return " ".join(self[selector].text.split())

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def pixels(self, index=0):
        return np.asarray(Image.open(io.BytesIO(self.all("canvas")[index].screenshot_as_png)).convert("RGB"), int)

    def errors(self):
        return [each["message"] for each in self.driver.get_log("browser") if each["level"] == "SEVERE"]


def start_browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in [*FLAGS.split(), "disable-sync", *as_root]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return Browser(webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))))


@pytest.fixture(scope="session")
def chromium():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    yield (browser := start_browser())
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []
