"""The page in Chromium. `make browser` runs this, and leaves screenshots in build/browser."""

import re

import cv2
import numpy as np
import pytest

from bandtrack import track
from bandtrack.synthetic import generate
from tests.environments import ROOT
from tests.host.live.running import CHROMIUM, browser_page, live

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent")]
SHOTS = ROOT / "build" / "browser"


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page


@pytest.fixture
def page(browser):
    errors = []
    browser.on("pageerror", lambda error: errors.append(error))
    yield browser
    assert not errors


def drag(page, columns, x, y, w=0, h=0):
    area = page.locator("#video").bounding_box()
    zoom = area["width"] / columns
    page.mouse.move(area["x"] + zoom * x, area["y"] + zoom * y)
    page.mouse.down()
    page.mouse.move(area["x"] + zoom * (x + w), area["y"] + zoom * (y + h), steps=3)
    page.mouse.up()


def shows(page, selector, text):
    page.locator(selector, has_text=text).first.wait_for()


def colourfulness(page):
    shot = cv2.imdecode(np.frombuffer(page.locator("#video").screenshot(), np.uint8), 1)
    return np.median(np.ptp(shot, axis=2))


@pytest.mark.parametrize("backend", ["float", "fixed", "fpga"])
def test_a_file_is_tracked_from_a_drag(page, tmp_path, backend):
    clip = generate(frames=8, size=(160, 96), target=(20, 24))
    frames, path = np.array(list(clip)), tmp_path / "<img src=x> & é.npz"
    frames[-1] = 0
    np.savez(path, cube=frames, wavelengths=clip.wavelengths)
    with live(path, "--backend", backend, "--out", tmp_path / "a.txt") as (url, _):
        page.goto(url)
        shows(page, "#source", "<img src=x> & é")
        shows(page, "#pause", "Play")
        assert colourfulness(page) > 5
        drag(page, 160, *clip.truth[0])
        shows(page, "article", "Target 1")
        drag(page, 160, 4, 4, 16, 12)
        shows(page, "article", "Target 2")
        drag(page, 160, 10, 10)
        page.locator("article", has_text="Target 2").wait_for(state="detached")
        page.select_option("#band", "5")
        page.click("#step")
        shows(page, "#status", "frame 2")
        assert colourfulness(page) < 2
        page.click("#pause")
        shows(page, "#message", "the source ended")
        with page.expect_download() as download:
            page.click("#save")
        rows = np.loadtxt(download.value.path(), delimiter=",")
        page.screenshot(path=SHOTS / f"{backend}.png")
    shows(page, "#message", "bandtrack has stopped")
    np.testing.assert_array_equal(rows, np.loadtxt(tmp_path / "a.txt", delimiter=","))
    boxes = rows[rows[:, 1] == 1, 2:6]
    np.testing.assert_allclose(boxes[0], clip.truth[0], atol=0.5)
    alone = track(frames, boxes[0], backend=backend.replace("fpga", "fixed"))
    np.testing.assert_allclose(boxes[:-1], alone.boxes[:-1], atol=0.3)


def test_a_lost_target_says_so(page, tmp_path):
    clip = generate(frames=30)
    np.save(tmp_path / "a.npy", np.array([*clip, *np.zeros((9, *clip[0].shape), np.uint16)]))
    box = ",".join(map(str, clip.truth[0]))
    with live(tmp_path / "a.npy", "--axes=thwb", "--tracker=bacf", "--box", box) as (url, _):
        page.goto(url)
        shows(page, "#message", "the source ended")
        shows(page, "article.lost .state", "lost")
        page.screenshot(path=SHOTS / "lost.png")


def test_the_demo_needs_no_data(page):
    with live("--demo", "--paused", "--rate=60") as (url, _):
        page.goto(url)
        shows(page, "article .state", "found")
        drag(page, 256, 23, 56, 18, 18)
        shows(page, "article", "Target 2")
        page.click("#pause")
        page.get_by_text(re.compile(r"frame \d{3}")).wait_for()
        page.click("#pause")
        shows(page, "#pause", "Play")
        page.screenshot(path=SHOTS / "demo.png")
