"""A headless Chromium that stays off the network."""

import os

from selenium import webdriver


def chromium(driver):
    options = webdriver.ChromeOptions()
    flags = ["headless", "disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update"]
    flags += ["disable-sync", "no-first-run", "window-size=1300,800", "host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))
