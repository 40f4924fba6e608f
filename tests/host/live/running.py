"""`bandtrack live` in a process of its own, and a browser to look at it."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def live(*arguments, on_start=lambda process: None, stdin=None):
    """Give the page's address and the process, which ends by Ctrl-C."""
    command = [sys.executable, "-m", "bandtrack_host.cli", "live", "--port=0", *map(str, arguments)]
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        try:
            on_start(process)
            # The address is on stderr when JSON lines have stdout.
            said = process.stderr if "--jsonl=-" in arguments else process.stdout
            url = next((line.split()[-1] for line in said if line.startswith(b"open ")), None)
            assert url, process.stderr.read()
            yield url.decode(), process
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
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(120_000)
        yield page
        browser.close()
