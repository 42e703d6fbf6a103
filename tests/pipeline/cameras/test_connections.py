"""TLS, UDP and logins, which FFmpeg's versions handle differently."""

import socketserver
import threading
from contextlib import ExitStack, closing
from itertools import islice
from urllib.parse import urlsplit

import numpy as np
import pytest

from facelearn.pipeline.cameras import streams
from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.connections import connect
from facelearn.pipeline.cameras.streams import CameraStream
from tests.support.pictures import clip, saved
from tests.support.servers import Link
from tests.support.stand_ins import StandIn
from tests.support.streams import USER, HttpCamera, RtspServer, certificate
from tests.support.waiting import until

GRAY = np.full((48, 64, 3), 90, np.uint8)


def outcome(url, *login, verify_tls=False):
    """None if a frame comes, and otherwise why not."""
    with closing(CameraStream(Address(url, *login, verify_tls=verify_tls), fps=20)) as source:
        until(lambda: source.read(0.1) or source.state[1], 20)
        return source.state[1]


@pytest.fixture
def gray_file(tmp_path):
    (tmp_path / "gray.mp4").write_bytes(clip([GRAY] * 25))
    return tmp_path / "gray.mp4"


@pytest.mark.parametrize("kind", ["rtsp", "mjpeg", "mpegts", "hls"])
@pytest.mark.slow
def test_a_self_signed_camera_works_unless_it_is_verified_and_then_only_if_trusted(
    kind, tmp_path, gray_file, monkeypatch
):
    files, video = certificate(tmp_path), clip([GRAY] * 50, "mpegts")
    with ExitStack() as held:
        if kind == "rtsp":
            server = held.enter_context(RtspServer(tmp_path, tls=files))
            server.publish("open/door", gray_file)
            url = server.secure_url("open/door")
        else:
            url = held.enter_context(HttpCamera([GRAY], document=None if kind == "mjpeg" else video, tls=files)).url
        if kind == "hls":
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{url}.ts\n#EXT-X-ENDLIST\n"
            url = held.enter_context(HttpCamera(document=playlist.encode(), tls=files)).url + ".m3u8"
        assert outcome(url) is None
        assert "certificate is not trusted: self" in outcome(url, verify_tls=True)
        monkeypatch.setenv("SSL_CERT_FILE", str(files[0]))
        assert outcome(url, verify_tls=True) is None


def test_a_trusted_certificate_for_another_host_is_refused(tmp_path, monkeypatch):
    files = certificate(tmp_path, "DNS:camera.example")
    monkeypatch.setenv("SSL_CERT_FILE", str(files[0]))
    with HttpCamera(document=saved(GRAY), tls=files) as camera:
        for url in (camera.url, camera.url.replace("https", "rtsps")):
            assert "mismatch" in outcome(url, verify_tls=True)


@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_tls_to_a_plain_port_says_so(scheme):
    with HttpCamera([GRAY], greeting=b"RTSP/1.0 400 Bad Request\r\n\r\n") as camera:
        assert "TLS handshake failed" in outcome(camera.url.replace("http", scheme))


def test_a_server_that_offers_only_udp_needs_no_setting(tmp_path, gray_file):
    with RtspServer(tmp_path, transport="udp") as server:
        server.publish("open/door", gray_file)
        assert outcome(server.url("open/door")) is None
        assert "is reading from path 'open/door', with UDP" in server.log


def test_tcp_is_preferred(tmp_path, gray_file):
    with RtspServer(tmp_path, transport="tcp, udp") as server:
        server.publish("open/door", gray_file)
        assert outcome(server.url("open/door")) is None
        assert "is reading from path 'open/door', with TCP" in server.log


@pytest.mark.parametrize(
    ("algorithm", "cause"), [("SHA-256", "digest login with SHA-256"), ("MD5", "refused the login")]
)
def test_an_rtsp_digest_that_cannot_be_made_is_not_called_a_wrong_password(algorithm, cause):
    class Refusing(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                if line.startswith(b"CSeq"):
                    challenge = f'WWW-Authenticate: Digest realm="r", nonce="n", algorithm="{algorithm}"'
                    self.wfile.write(b"RTSP/1.0 401 Unauthorized\r\n%b%b\r\n\r\n" % (line, challenge.encode()))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        error = outcome(f"rtsp://127.0.0.1:{server.server_address[1]}/", "admin", "secret")
        server.shutdown()
    assert cause in error


def test_an_error_of_our_own_reaches_the_consumer(monkeypatch):
    monkeypatch.setattr(streams, "connect", lambda *_, **__: 1 / 0)
    with closing(CameraStream(Address("/dev/null"), fps=10)) as source:
        assert "ZeroDivisionError" in until(lambda: source.state[1])
        with pytest.raises(ZeroDivisionError):
            source.read(0)


def test_the_segments_of_a_verified_playlist_are_verified_too(tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    trusted, other = certificate(tmp_path), certificate(tmp_path / "other")
    monkeypatch.setenv("SSL_CERT_FILE", str(trusted[0]))
    with HttpCamera(document=clip([GRAY] * 50, "mpegts"), tls=other) as segments:
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{segments.url}.ts\n#EXT-X-ENDLIST\n"
        with HttpCamera(document=playlist.encode(), tls=trusted) as camera:
            assert outcome(f"{camera.url}.m3u8") is None
            assert "certificate is not trusted" in outcome(f"{camera.url}.m3u8", verify_tls=True)


def test_live_hls_over_tls_goes_on_past_its_first_segments(tmp_path):
    files = certificate(tmp_path)
    with HttpCamera(document=clip([GRAY] * 25, "mpegts"), tls=files) as segments:

        def playlist(first):
            entries = "".join(f"#EXTINF:1,\n{segments.url}{n}.ts\n" for n in (first, first + 1))
            return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:{first}\n{entries}".encode()

        with (
            HttpCamera(document=playlist(0), tls=files) as camera,
            connect(Address(f"{camera.url}.m3u8"), period=0.1) as feed,
        ):
            camera.document = playlist(2)
            assert sum(1 for _ in islice(filter(None, feed.packets), 90)) == 90


def test_an_rtsp_camera_with_a_digest_login(tmp_path, gray_file):
    with RtspServer(tmp_path, digest="p@ss#1") as server:
        server.publish("door", gray_file)
        assert outcome(server.url("door"), USER, "p@ss#1") is None
        assert "refused the login" in outcome(server.url("door"), USER, "wrong")


@pytest.mark.slow
def test_an_rtmp_camera(tmp_path, gray_file):
    with RtspServer(tmp_path) as server:
        server.publish("open/door", gray_file)
        assert outcome(f"rtmp://127.0.0.1:{server.rtmp_port}/open/door") is None


@pytest.mark.slow
def test_a_network_that_silently_drops_packets_is_noticed_and_outlasted(rtsp, gray_file):
    rtsp.publish("open/door", gray_file)
    with (
        Link(urlsplit(rtsp.url("")).port) as link,
        closing(CameraStream(Address(f"rtsp://127.0.0.1:{link.port}/open/door"), fps=20)) as source,
    ):
        until(lambda: source.read(0.1))
        link.is_dropping = True
        assert "Timed out" in until(lambda: source.read(0.1) is None and source.state[1])
        link.is_dropping = False
        until(lambda: source.read(0.1) and source.state == ("online", None))


@pytest.mark.slow
def test_a_slip_in_the_address_is_named(rtsp, gray_file):
    rtsp.publish("open/door", gray_file)
    url = rtsp.url("open/door")
    assert "no path" in outcome(rtsp.url(""))
    assert "no path" in outcome(rtsp.url("").rstrip("/"))
    assert "Begin the address with rtsp://" in outcome(url.replace("rtsp", "http"))
    assert "without TLS" in outcome(url.replace("rtsp", "rtsps"))
    with pytest.raises(ValueError, match="port is too high"):
        Address.of_url("rtsp://user:secret@127.0.0.1:81110/stream")


@pytest.mark.parametrize(
    ("status", "path", "cause"),
    [(404, "", "no path"), (400, "/", "no path"), (400, "/a", "HTTP 400"), (403, "", "login"), (500, "", "HTTP 500")],
)
def test_a_missing_path_is_blamed_only_if_the_camera_has_no_video_there(status, path, cause):
    with StandIn() as camera:
        camera.answer = lambda *_: (status, b"", {})
        assert cause in outcome(camera.url + path)
