import io
import os
import time
import traceback

import numpy as np
import pytest

from bandtrack import InputError, open_stream
from bandtrack.streams.backlog import DEPTH, Backlog, Capture
from bandtrack.urls import hide_secrets, without_secrets
from tests.loopback import encoded, motion_jpeg, served

DEEP = np.random.default_rng(0).integers(0, 4096, (30, 24, 32), np.uint16)
RAMP = [np.full((48, 64), 4 * index, np.uint8) for index in range(60)]


def lossless(rate=25):
    return encoded(DEEP, "nut", "ffv1", "gray16le", rate)


@pytest.mark.parametrize(
    ("layout", "frames"),
    [
        ("32x24:uint16", DEEP[..., None]),
        (" 32X24 : UINT16BE", DEEP.astype(">u2")[..., None]),
        ("8x24x4:float32", DEEP.reshape(30, 24, 8, 4).astype(np.float32)),
    ],
)
def test_a_pipe_loses_nothing_to_a_slow_reader(layout, frames):
    with open_stream(io.BytesIO(frames.tobytes()), raw=layout) as stream:
        read = [time.sleep(0.002) or frame for frame in stream]
    np.testing.assert_array_equal(read, frames)
    assert stream.dropped == 0


def test_a_silent_pipe_is_reported_and_waited_for(monkeypatch, caplog):
    monkeypatch.setattr("bandtrack.streams.stream.PATIENCE", 0.01)
    reader, writer = (
        os.fdopen(end, mode, 0) for end, mode in zip(os.pipe(), ("rb", "wb"), strict=True)
    )
    writer.write(DEEP[0].tobytes())
    with reader, open_stream(reader, raw="32x24:uint16") as stream, writer:
        assert stream.poll(0).number == 1 and stream.poll(0.05) is None
        assert "has stalled" in caplog.text
        writer.write(DEEP[1].tobytes())
        assert stream.poll(10).number == 2


def test_a_recording_served_at_once_keeps_its_depth_and_every_frame():
    with served("http", lossless(rate=2)) as url, open_stream(url) as stream:
        read = [time.sleep(0.005) or frame[..., 0] for frame in stream]
    np.testing.assert_array_equal(read, DEEP)


def test_rtsp_with_a_password():
    parts = encoded(RAMP, "mpegts", "mpeg4", "yuv420p", 25)
    with served("rtsp", parts, period=0.01) as url, open_stream(url) as stream:
        levels = {one.number: one.pixels.mean() for one in stream.captures()}
    assert len(levels) + stream.dropped >= 58
    np.testing.assert_allclose(list(levels.values()), [4 * (n - 1) for n in levels], atol=3)


def test_rtsp_that_stalls_has_not_ended():
    parts = encoded(RAMP, "mpegts", "mpeg4", "yuv420p", 25)
    with served("rtsp", parts, stall=True) as url, open_stream(url, timeout=1) as stream:
        with pytest.raises(InputError, match="it stalled"):
            list(stream)


def test_a_stream_that_outruns_its_reader_loses_its_oldest_frames():
    kind = "multipart/x-mixed-replace;boundary=frame"
    with served("http", motion_jpeg(RAMP), 0.005, kind=kind) as url, open_stream(url) as stream:
        seen = [time.sleep(0.03) or one for one in stream.captures()]
    assert stream.dropped == 60 - len(seen) > 0
    assert (seen[0].number, seen[-1].number) == (1, 60)
    np.testing.assert_allclose(
        [c.pixels.mean() for c in seen], [4 * c.number - 4 for c in seen], atol=2
    )


def test_frames_wait_for_a_tracker_that_is_starting_but_not_for_a_slow_one():
    backlog, numbers = Backlog(drops=True), iter(range(1, 999))

    def put(count):
        for _ in range(count):
            backlog.put(Capture(next(numbers), DEEP[0], 0))

    put(50)
    assert [backlog.take(0).number for _ in range(10)] == list(range(1, 11))
    put(10)
    assert [backlog.take(0).number for _ in range(DEPTH)] == [57, 58, 59, 60]
    assert backlog.dropped == 46 and backlog.take(0) is None


def test_a_stalled_stream_gives_its_frames_and_then_says_so():
    seen = []
    with served("http", lossless(), stall=True) as url, open_stream(url, timeout=1) as stream:
        with pytest.raises(InputError, match="after frame 30: it stalled"):
            seen.extend(stream)
    assert len(seen) + stream.dropped == 30


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_refused_password_is_in_no_traceback(scheme):
    with served(scheme, []) as url, pytest.raises(InputError, match="401") as raised:
        open_stream(url.replace("admin", "guest"))
    assert "s3cr3t" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://a:SECRET@cam:554/live", "rtsp://cam:554/live"),
        ("rtsp://a:SE@C/R E#T?@cam/live", "rtsp://cam/live"),
        ("http://cam/video.cgi?user=a&pwd=SECRET", "http://cam/video.cgi"),
        ("rtsp://cam/user=a&password=SECRET&channel=1.sdp", "rtsp://cam"),
        ("srt://cam:9000?passphrase=SE@CRET", "srt://..."),
    ],
)
def test_secrets_are_left_out(url, shown):
    assert without_secrets(url) == shown
    assert hide_secrets(f"cannot read {url}: no") == f"cannot read {shown}: no"


def test_a_camera_is_rgb_and_may_be_unplugged(monkeypatch):
    """OpenCV's capture is faked: no test has a real camera."""

    class Device:
        shots = iter([(True, np.full((8, 8, 3), [1, 2, 3], np.uint8))] * 2 + [(False, None)])
        isOpened, get, release = (lambda self: True), (lambda self, _: 30.0), (lambda self: None)

        def read(self):
            return next(self.shots)

    monkeypatch.setattr("cv2.VideoCapture", lambda number: Device())
    seen = []
    with open_stream(0) as stream, pytest.raises(InputError, match="camera 0 failed after frame 2"):
        seen.extend(stream)
    assert [frame[0, 0].tolist() for frame in seen] == [[3, 2, 1]] * 2 and stream.rate == 30
