"""Video servers on loopback, which stand in for network cameras. FFmpeg is their client."""

import base64
import io
import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress

import av
import cv2

LOGIN = "admin:s3cr3t"


def encoded(frames, container, codec, samples, rate):
    """The bytes that each grey frame adds to a stream."""
    file, parts = io.BytesIO(), []
    with av.open(file, "w", container, options={"flush_packets": "1"}) as video:
        stream = video.add_stream(codec, rate, {"qmax": "3"})
        stream.height, stream.width = frames[0].shape
        stream.pix_fmt = samples
        for frame in frames:
            start = file.tell()
            kind = "gray" if frame.dtype.itemsize == 1 else "gray16le"
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, kind)))
            parts.append(file.getvalue()[start:])
        start = file.tell()
        video.mux(stream.encode())
    return [*parts[:-1], parts[-1] + file.getvalue()[start:]]


def motion_jpeg(frames):
    jpegs = (cv2.imencode(".jpg", frame)[1].tobytes() for frame in frames)
    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
    return [head % len(jpeg) + jpeg + b"\r\n" for jpeg in jpegs]


@contextmanager
def served(scheme, parts, period=0.0, stall=False, kind="video/x-nut"):
    """Give the URL of a server that wants LOGIN, and sends a part each `period` seconds.

    For RTSP the parts are MPEG-TS. After the last it hangs up, or with `stall` goes silent.
    """
    over = threading.Event()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                if self.negotiate():
                    self.count = 0
                    for part in parts:
                        self.wfile.write(self.rtp(part) if scheme == "rtsp" else part)
                        time.sleep(period)
                    over.wait(30 * stall)

        def negotiate(self):
            while method := self.rfile.readline().decode().partition(" ")[0]:
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                head = dict(line.split(": ", 1) for line in lines)
                allowed = (
                    head.get("Authorization")
                    == f"Basic {base64.b64encode(LOGIN.encode()).decode()}"
                )
                sdp = "v=0\r\ns=a\r\nm=video 0 RTP/AVP 33\r\na=control:a\r\n"
                body = sdp * (allowed and method == "DESCRIBE")
                reply = [f"{scheme.upper()}/1.0 {'200 OK' if allowed else '401 Unauthorized'}"]
                reply += ['WWW-Authenticate: Basic realm="a"'] * (not allowed)
                if scheme == "rtsp":
                    reply += [f"CSeq: {head['CSeq']}", "Session: 1", f"Content-Length: {len(body)}"]
                    reply += ["Transport: RTP/AVP/TCP;interleaved=0-1"] * (method == "SETUP")
                else:
                    reply += [f"Content-Type: {kind}"]
                self.wfile.write("\r\n".join([*reply, "", body]).encode())
                if method == "GET" or (allowed and method == "PLAY"):
                    return allowed
            return False

        def rtp(self, part):
            packets = []
            for start in range(0, len(part), 7 * 188):
                payload, self.count = part[start : start + 7 * 188], self.count + 1
                head = b"$", 0, 12 + len(payload), 0x80, 33, self.count, self.count, 1
                packets.append(struct.pack(">cBHBBHII", *head) + payload)
            return b"".join(packets)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"{scheme}://{LOGIN}@127.0.0.1:{server.server_address[1]}/video"
        finally:
            over.set()
            server.shutdown()
