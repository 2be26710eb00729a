"""Cameras on loopback, played by the ffmpeg program."""

import base64
import socket
import socketserver
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress

LOOPBACK = "127.0.0.1"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def playing(video, *output):
    """ffmpeg plays the video over and over at its own pace, and is killed without warning."""
    command = ["ffmpeg", "-v", "quiet", "-re", "-stream_loop", "-1", "-i", video, "-c", "copy"]
    process = subprocess.Popen(
        [*command, *output], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def http_camera(video, port, container="mpegts"):
    """Serves one client."""
    return playing(video, "-f", container, "-listen", "1", f"http://{LOOPBACK}:{port}/")


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.stopped = True
            server.shutdown()


def rtsp_camera(video, port, login):
    """ffmpeg cannot answer RTSP, so this does, and relays ffmpeg's RTP on the same connection."""
    server = _RtspServer((LOOPBACK, port), _RtspSession)
    server.video, server.login = video, base64.b64encode(login.encode()).decode()
    return serving(server)


class _RtspServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    stopped = False


class _RtspSession(socketserver.StreamRequestHandler):
    SDP = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"

    def handle(self):
        while request := self.rfile.readline().decode():
            lines = iter(lambda: self.rfile.readline().decode().strip(), "")
            headers = dict(line.split(": ", 1) for line in lines)
            allowed = headers.get("Authorization") == f"Basic {self.server.login}"
            body = self.SDP if allowed and request.startswith("DESCRIBE") else ""
            reply = [
                f"RTSP/1.0 {'200 OK' if allowed else '401 Unauthorized'}",
                f"CSeq: {headers['CSeq']}",
                'WWW-Authenticate: Basic realm="camera"',
                "Session: 1",
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1",
                f"Content-Length: {len(body)}",
            ]
            self.wfile.write("\r\n".join([*reply, "", body]).encode())
            if allowed and request.startswith("PLAY"):
                self.relay()
                return

    def relay(self):
        with socket.socket(type=socket.SOCK_DGRAM) as rtp, suppress(ConnectionError):
            rtp.bind((LOOPBACK, 0))
            rtp.settimeout(30)
            target = f"rtp://{LOOPBACK}:{rtp.getsockname()[1]}"
            annex_b = ("-bsf:v", "h264_mp4toannexb")
            with playing(
                self.server.video, *annex_b, "-f", "rtp", "-rtpflags", "skip_rtcp", target
            ):
                while not self.server.stopped:
                    data = rtp.recv(65536)
                    self.wfile.write(struct.pack(">cBH", b"$", 0, len(data)) + data)
