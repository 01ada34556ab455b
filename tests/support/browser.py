"""A real server and a real browser. Run as a module, it takes the README's screenshots."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import Image, ImageOps

ROOT = Path(__file__).parents[2]
NAMES = (os.environ.get("CHROMIUM", "chromium"), "google-chrome", "chromium-browser")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
MICROPHONE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
STREAMLIT = (sys.executable, "-m", "streamlit", "run", "app.py")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, cwd, env=None):
    """Run a server until the block ends."""
    process = subprocess.Popen(command, cwd=cwd, env=os.environ | (env or {}))
    process.url = f"http://127.0.0.1:{port}"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for _ in range(600):
            assert process.poll() is None, f"{command} ended at once"
            with suppress(OSError), direct.open(process.url, timeout=5):
                break
            time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        process.wait(30)


def dashboard(command=STREAMLIT, cwd=ROOT, env=None):
    port = free_port()
    options = [f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    return listening([*command, *options], port, cwd, env)


@contextmanager
def chromium():
    """Run a headless Chromium until the block ends."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=20_000)
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET + MICROPHONE)
        yield browser
        browser.close()


def expect(*args, **kwargs):
    """Call Playwright's `expect`, imported late so that tests are collected without Playwright."""
    from playwright import sync_api

    return sync_api.expect(*args, **kwargs)


def settle(page):
    """Wait until the script has ended and every chart is on the page."""
    page.wait_for_function(
        """() => document.querySelector('h1')
            && document.querySelector('[data-test-script-state="notRunning"]')
            && !document.querySelector('[data-testid="stSkeleton"]')
            && document.querySelectorAll('[class*="st-key-figure-"]').length
               == document.querySelectorAll('[class*="st-key-figure-"] svg.marks').length""",
        timeout=60_000,
    )


if __name__ == "__main__":
    with dashboard() as server, chromium() as browser:
        page, cards = browser.new_page(viewport={"width": 1280, "height": 720}), []
        for name in ("images", "speech", "proteins", ""):
            page.goto(f"{server.url}/{name}?lang=en")
            settle(page)
            page.wait_for_timeout(1000)
            card = page.locator('[class*="st-key-figure-"]').nth(int(name == "proteins"))
            if name:
                cards.append(Image.open(io.BytesIO(card.screenshot())))
        page.screenshot(path=ROOT / "docs/screenshot.png")
    cards = [ImageOps.contain(card, (900, 420), Image.Resampling.LANCZOS) for card in cards]
    row, left = Image.new("RGB", (sum(card.width + 12 for card in cards) - 12, 420), "white"), 0
    for card in cards:
        row.paste(card, (left, 0))
        left += card.width + 12
    row.save(ROOT / "docs/beyond-text.jpg", quality=90)
