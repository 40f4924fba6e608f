"""The live server, through Tornado's client in place of a browser."""

import asyncio
import json
import socket
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from bandtrack import Box, create_multi_tracker, track
from bandtrack.frame import Frame
from bandtrack.results.journal import Journal
from bandtrack.streams import Capture
from bandtrack.synthetic import generate
from bandtrack_host.cli import main
from bandtrack_host.live.playback import Playback
from bandtrack_host.live.server import serving
from bandtrack_host.live.session import Session
from bandtrack_host.live.view import View, spectra
from bandtrack_host.running.following import Following

CLIP = generate(frames=10, size=(96, 64), target=(16, 18))
FRAMES, BOX = list(CLIP), CLIP.truth[0].tolist()
VIEW = View("clip", "fast", FRAMES[0].shape, None, CLIP.wavelengths)


def playback(rate=1000):
    return Playback((Capture(n, frame, 0) for n, frame in enumerate(FRAMES, 1)), rate)


@contextmanager
def running(boxes=(), view=VIEW):
    session = Session(playback(), Following(create_multi_tracker(), Journal(True), boxes), True)
    thread = threading.Thread(target=session.run)
    with serving(session, view, port=0) as url:
        thread.start()
        try:
            yield urlsplit(url), session
        finally:
            session.stop()
            thread.join()


def get(url, path):
    connection = HTTPConnection(url.netloc, timeout=30)
    connection.request("GET", path)
    reply = connection.getresponse()
    return reply.status, reply.read().decode()


async def connect(url, query=None, **headers):
    query = url.query if query is None else query
    return await websocket_connect(
        HTTPRequest(f"ws://{url.netloc}/socket?{query}", headers=headers)
    )


async def until(client, wanted, **order):
    """Give an order, and return the first facts and picture that are `wanted`."""
    await client.write_message(json.dumps(order or {"do": "next"}))
    while True:
        await client.write_message('{"do": "next"}')
        message = await asyncio.wait_for(client.read_message(), 120)
        text, _, jpeg = (message.encode() if isinstance(message, str) else message).partition(b"\n")
        if wanted(facts := json.loads(text)):
            return facts, jpeg and cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1)


def test_orders_add_step_play_and_remove():
    async def drive(url):
        client = await connect(url)
        await until(client, lambda facts: facts["frame"] == 1)
        await until(client, lambda facts: facts["targets"], do="add", box=BOX)
        await until(client, lambda facts: facts["frame"] == 2 and facts["paused"], do="step")
        for bad in [
            {"do": "add", "box": [500, 1, 5, 5]},
            {"do": "add"},
            {"do": "show", "band": 16},
        ]:
            await until(client, lambda facts: "message" in facts, **bad)
        await client.write_message('{"do": "show", "band": 3}')
        facts, picture = await until(client, lambda facts: facts["ended"], do="play")
        await until(client, lambda facts: not facts["targets"], do="remove", target=1)
        return facts["targets"][0], picture

    with running() as (url, _):
        target, picture = asyncio.run(drive(url))
        rows = np.loadtxt(get(url, f"/results?{url.query}")[1].splitlines(), delimiter=",")
    alone = track(FRAMES, BOX)
    np.testing.assert_allclose(rows[:, 2:6], alone.boxes, atol=1e-4)
    np.testing.assert_allclose(target["trace"], alone.confidence, atol=0.006)
    assert np.corrcoef(picture[..., 0].ravel(), FRAMES[-1][..., 3].ravel())[0, 1] > 0.95


def test_nothing_is_served_without_the_token_or_to_another_site():
    async def refusal(*arguments, **headers):
        with pytest.raises(HTTPClientError) as raised:
            await connect(*arguments, **headers)
        return raised.value.code

    with running() as (url, _):
        assert url.hostname == "127.0.0.1"
        for path in "/", "/page.js", "/page.css", "/results":
            assert get(url, f"{path}?{url.query}")[0] == 200
            for query in "", "?token=", "?token=%ff", f"?{url.query[:-1]}":
                assert get(url, path + query)[0] == 403
        assert get(url, f"/server.py?{url.query}")[0] == 404
        assert asyncio.run(refusal(url, "token=wrong")) == 403
        assert asyncio.run(refusal(url, Origin="http://127.0.0.1:1")) == 403


def test_a_stuck_viewer_does_not_hold_the_tracking_up():
    painting, release = threading.Event(), threading.Event()

    class Stuck(View):
        def message(self, snapshot, band):
            painting.set()
            release.wait(120)
            return b""

    async def drive(url, session):
        client = await connect(url)
        await client.write_message('{"do": "next"}')
        assert await asyncio.to_thread(painting.wait, 120)
        await client.write_message('{"do": "play"}')
        while not session.snapshot.ended:
            await asyncio.sleep(0.01)

    with running([Box(*BOX)], Stuck("", "", VIEW.shape, None, None)) as (url, session):
        try:
            asyncio.run(asyncio.wait_for(drive(url, session), 100))
        finally:
            release.set()
    assert session.following.journal.frames == len(FRAMES)


def test_a_file_plays_no_faster_than_its_rate():
    feed, start, numbers = playback(rate=100), time.perf_counter(), []
    while not feed.ended:
        numbers += [one.number for one in [feed.poll(0.003)] if one]
    assert numbers == list(range(1, 11)) and time.perf_counter() - start >= 0.09


def test_the_spectra_are_the_box_s_and_the_ring_s():
    cube = np.full((200, 300, 3), 1000.0)
    cube[40:160, 100:260] = 7, 8, np.nan
    cube[70:130, 140:220] = 1, 2, 3
    own, ring = spectra(Frame.of(cube), Box(140, 70, 80, 60))
    np.testing.assert_array_equal([own, ring], [[1, 2, 3], [7, 8, np.nan]])


def test_bad_input_gets_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            ([], "give a SOURCE or --demo"),
            (["--demo", "--port", str(taken.getsockname()[1])], "cannot listen on 127.0.0.1"),
            (["--demo", "--box", "900,1,5,5"], "outside"),
        ]:
            assert main(["live", *arguments]) == 1
            assert cause in capsys.readouterr().err
