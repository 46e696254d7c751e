"""Loads a page in headless Chromium, wide and narrow, light and dark, and prints each fault."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

url = Path(sys.argv[1]).resolve().as_uri()
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
    for width, scheme in [(1280, "light"), (360, "dark")]:
        page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True)
        page.on("console", lambda message: print("console:", message.text))
        page.on("pageerror", lambda error: print("error:", error))
        page.on("request", lambda request: request.url == url or print("request:", request.url))
        page.goto(url)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        if page.evaluate("document.documentElement.scrollWidth") > width:
            print(f"wider than the window at {width}")
        if not page.locator("figure svg").first.is_visible():
            print(f"no chart at {width}")
    browser.close()
