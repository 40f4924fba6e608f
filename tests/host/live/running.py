"""`bandtrack live` in a process of its own, and a browser to look at it."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def live(*arguments, **process_options):
    """Give the page's address and the process, which ends by Ctrl-C."""
    command = [sys.executable, "-m", "bandtrack_host.cli", "live", "--port=0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **process_options) as process:
        try:
            yield process.stdout.readline().decode().split()[-1], process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def browser_page(width=1280, height=720):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(120_000)
        yield page
        browser.close()
