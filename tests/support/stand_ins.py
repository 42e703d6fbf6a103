"""Small HTTP servers on loopback that stand in for a webhook's receiver and an ONVIF camera."""

import json
import re
import threading
from base64 import b64decode, b64encode
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandIn:
    def __init__(self):
        self.requests, stand_in = [], self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                stand_in.requests.append((self.path, dict(self.headers), body))
                status, content, headers = stand_in.answer(self.path, self.headers, body)
                self.send_response(status)
                for name, value in {**headers, "Content-Length": str(len(content))}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def answer(self, path, headers, body):
        return 200, b"", {}

    def documents(self, path):
        return [json.loads(body) for own, _, body in self.requests if own == path]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class OnvifStandIn(StandIn):
    """A camera behind a router, which names an address of its own, and wants a WS-Security digest."""

    PROFILES = (("small", 640, 360), ("main", 1920, 1080))

    def answer(self, path, headers, body):
        text = body.decode()
        operation = re.search(r"Body[^>]*>\s*<(?:\w+:)?(\w+)", text)[1]
        if operation != "GetSystemDateAndTime" and not self._is_signed(text):
            reason = "<s:Subcode><s:Value>ter:NotAuthorized</s:Value></s:Subcode>"
            code = f"<s:Code><s:Value>s:Sender</s:Value>{reason}</s:Code>"
            return self._envelope(400, f"<s:Fault>{code}<s:Reason><s:Text>No</s:Text></s:Reason></s:Fault>")
        space = "trt" if operation in ("GetProfiles", "GetStreamUri") else "tds"
        return self._envelope(
            200, f"<{space}:{operation}Response>{getattr(self, operation)(text)}</{space}:{operation}Response>"
        )

    def GetSystemDateAndTime(self, _):
        time = _elements(
            "Time",
            _elements("Hour", 1, "Minute", 2, "Second", 3),
            "Date",
            _elements("Year", 2020, "Month", 1, "Day", 2),
        )
        clock = _elements("DateTimeType", "Manual", "DaylightSavings", "false", "UTCDateTime", time)
        return f"<tds:SystemDateAndTime>{clock}</tds:SystemDateAndTime>"

    def GetServices(self, _):
        space = "<tds:Namespace>http://www.onvif.org/ver10/media/wsdl</tds:Namespace>"
        version = f"<tds:Version>{_elements('Major', 2, 'Minor', 0)}</tds:Version>"
        return f"<tds:Service>{space}<tds:XAddr>http://127.0.0.2:1/onvif/media</tds:XAddr>{version}</tds:Service>"

    def GetProfiles(self, _):
        def profile(name, width, height):
            encoder = _elements(
                "Name",
                name,
                "UseCount",
                1,
                "Encoding",
                "H264",
                "Resolution",
                _elements("Width", width, "Height", height),
            )
            parts = _elements("Name", name, "VideoEncoderConfiguration", encoder)
            return f'<trt:Profiles token="{name}">{parts}</trt:Profiles>'

        return "".join(profile(*each) for each in self.PROFILES)

    def GetStreamUri(self, text):
        token = re.search(r"ProfileToken>(\w+)", text)[1]
        return f"<trt:MediaUri>{_elements('Uri', f'rtsp://user:secret@127.0.0.2:1/{token}?a=1&amp;b=2')}</trt:MediaUri>"

    def _is_signed(self, text):
        found = [re.search(rf":{name}\b[^>]*>([^<]*)", text) for name in ("Nonce", "Created", "Password")]
        if not all(found):
            return False
        nonce, created, digest = (match[1] for match in found)
        return digest == b64encode(sha1(b64decode(nonce) + created.encode() + b"p@ss").digest()).decode()

    def _envelope(self, status, content):
        spaces = {"tds": "device/wsdl", "trt": "media/wsdl", "tt": "schema", "ter": "error"}
        names = " ".join(f'xmlns:{name}="http://www.onvif.org/ver10/{end}"' for name, end in spaces.items())
        names += ' xmlns:s="http://www.w3.org/2003/05/soap-envelope"'
        text = f"<s:Envelope {names}><s:Body>{content}</s:Body></s:Envelope>"
        return status, text.encode(), {"Content-Type": "application/soap+xml"}


def _elements(*names_and_contents):
    pairs = zip(names_and_contents[::2], names_and_contents[1::2], strict=True)
    return "".join(f"<tt:{name}>{content}</tt:{name}>" for name, content in pairs)
