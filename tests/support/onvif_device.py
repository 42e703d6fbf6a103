"""A camera or recorder on loopback, after ONVIF's Core, Media and Media2 specifications and RFC 7616.

It is behind a router, so each address that it names is at a host and port where nothing listens.
"""

import hashlib
import secrets
import threading
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from urllib.request import parse_http_list, parse_keqv_list
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

from tests.support.stand_ins import StandIn

USERNAME, PASSWORD = "admin", "p@ss/<ä>"
WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
SPACES = {
    "s": "http://www.w3.org/2003/05/soap-envelope",
    "tds": "http://www.onvif.org/ver10/device/wsdl",
    "trt": "http://www.onvif.org/ver10/media/wsdl",
    "tr2": "http://www.onvif.org/ver20/media/wsdl",
    "tt": "http://www.onvif.org/ver10/schema",
    "ter": "http://www.onvif.org/ver10/error",
    "wsse": f"{WSS}wssecurity-secext-1.0.xsd",
    "wsu": f"{WSS}wssecurity-utility-1.0.xsd",
}
PATHS = {"/onvif/device_service": "tds", "/onvif/Media?v=1": "trt", "/onvif/Media2": "tr2"}
PRE_AUTH = ("GetSystemDateAndTime", "GetServices", "GetCapabilities")
INNER = "127.0.0.2:1"


@dataclass(frozen=True)
class MediaProfile:
    token: str
    size: tuple[int, int] | None
    """None if it has no encoder."""
    source: int | None = 1
    encoding: str = "H264"
    trouble: str | None = None
    """When its address is asked for: `hang`, `drop`, or a fault's code."""
    uri: str | None = None


CAMERA = (MediaProfile("small", (640, 360)), MediaProfile("main", (1920, 1080)))


def recorder(channels):
    """Each small stream is narrower than the one before it."""
    return [
        MediaProfile(f"{kind}{number}", size, number)
        for number in channels
        for kind, size in (("main", (1920, 1080)), ("small", (704 - number, 360)))
    ]


class SoapFault(Exception):
    pass


@dataclass
class OnvifStandIn(StandIn):
    profiles: tuple = CAMERA
    login: str = "token"
    """`none`, `token`, `digest`, `either`, `both` (at once) or `basic`."""
    algorithms: tuple = ("MD5",)
    nonce_uses: int = 1000
    media: tuple = ("trt",)
    source_size: tuple = (1920, 1080)
    clock: timedelta = timedelta()
    date_header: timedelta | None = None
    states_utc: bool = True
    open_to_all: tuple = PRE_AUTH
    without_token: tuple = ()
    """Operations that need the digest, but no token."""
    at_any_time: tuple = ()
    """Operations for which a token's time is not checked."""
    faults: dict = field(default_factory=dict)
    """The trouble of an operation, such as `tds:GetServices`."""
    no_login_fault: str = "NotAuthorized"
    token_fault: str | None = None
    mangle: object = bytes

    def __post_init__(self):
        super().__init__()
        self.failed_logins = 0
        self.operations = []
        self._nonce, self._count, self._used = secrets.token_hex(8), 0, set()
        self._stopped = threading.Event()
        self._server.handle_error = lambda *_: None  # A dropped connection is meant.

    def __exit__(self, *_):
        self._stopped.set()
        super().__exit__()

    def answer(self, path, headers, body):
        envelope = ElementTree.fromstring(body)
        request = envelope.find("s:Body/*", SPACES)
        space, operation = request.tag[1:].split("}")
        prefix = PATHS[path]
        assert (SPACES[prefix], headers.get_content_type()) == (space, "application/soap+xml")
        assert headers.get_param("action") == f"{space}/{operation}"
        self.operations.append(f"{prefix}:{operation}")
        date = {} if self.date_header is None else {"Date": format_datetime(datetime.now(UTC) + self.date_header, True)}
        try:
            if challenges := self._challenges(path, headers, envelope, operation):
                return 401, b"<html>401</html>", date | {"WWW-Authenticate": challenges}
            self._suffer(self.faults.get(f"{prefix}:{operation}"))
            status, content = 200, _tag(f"{prefix}:{operation}Response", getattr(self, operation)(prefix, request))
        except SoapFault as fault:
            status, content = 400, _fault(str(fault))
        spaces = " ".join(f'xmlns:{name}="{uri}"' for name, uri in SPACES.items())
        text = f'<?xml version="1.0" encoding="UTF-8"?><s:Envelope {spaces}><s:Body>{content}</s:Body></s:Envelope>'
        return status, self.mangle(text.encode()), date | {"Content-Type": "application/soap+xml; charset=utf-8"}

    def _suffer(self, trouble):
        if trouble == "hang":
            self._stopped.wait()
        if trouble:
            raise ConnectionAbortedError if trouble in ("hang", "drop") else SoapFault(trouble)

    def _challenges(self, path, headers, envelope, operation):
        """The Core specification's flow: the HTTP layer first, and then the token."""
        token = envelope.find("s:Header/wsse:Security/wsse:UsernameToken", SPACES)
        if token is not None and self.token_fault:
            raise SoapFault(self.token_fault)
        if self.login == "digest":
            token = None
        if self.login == "none" or (operation in self.open_to_all and token is None):
            return None
        if self.login == "basic":
            return ['Basic realm="camera"']
        wants_digest = self.login in ("digest", "both") or (self.login == "either" and token is None)
        given = headers.get("Authorization") if self.login != "token" else None
        if (wants_digest or given) and not (given and self._takes_digest(path, given)):
            self._nonce, self._count = secrets.token_hex(8), 0
            fields = f'realm="camera", qop="auth", nonce="{self._nonce}", opaque="5b"'
            return [f"Digest algorithm={algorithm}, {fields}" for algorithm in self.algorithms]
        if token is None and self.login in ("token", "both") and operation not in self.without_token:
            raise SoapFault(self.no_login_fault)
        if token is not None and not self._takes_token(token, operation):
            self.failed_logins += 1
            raise SoapFault("NotAuthorized")
        return None

    def _takes_digest(self, path, header):
        given = parse_keqv_list(parse_http_list(header.removeprefix("Digest ")))
        if given["nonce"] != self._nonce or not self._count < int(given["nc"], 16) <= self.nonce_uses:
            return False  # It is stale, which says nothing of the password.
        self._count += 1

        def hashed(*parts):
            return hashlib.new(given["algorithm"].replace("-", ""), ":".join(parts).encode()).hexdigest()

        secret = hashed(USERNAME, "camera", PASSWORD)
        right = hashed(secret, self._nonce, given["nc"], given["cnonce"], "auth", hashed("POST", path))
        is_right = given["algorithm"] in self.algorithms and (given["username"], given["response"]) == (USERNAME, right)
        self.failed_logins += not is_right
        return is_right

    def _takes_token(self, token, operation):
        paths = "wsse:Username", "wsse:Password", "wsse:Nonce", "wsu:Created"
        username, digest, nonce, created = (token.findtext(path, "", SPACES) for path in paths)
        right = b64encode(hashlib.sha1(b64decode(nonce) + created.encode() + PASSWORD.encode()).digest()).decode()
        is_digest = token.find("wsse:Password", SPACES).get("Type") == f"{WSS}username-token-profile-1.0#PasswordDigest"
        age = abs(datetime.now(UTC) + self.clock - datetime.fromisoformat(created))
        is_fresh = nonce not in self._used and (age < timedelta(seconds=30) or operation in self.at_any_time)
        self._used.add(nonce)
        return is_digest and is_fresh and (username, digest) == (USERNAME, right)

    def GetSystemDateAndTime(self, *_):
        now = datetime.now(UTC) + self.clock
        time = _tt(Hour=now.hour, Minute=now.minute, Second=now.second)
        moment = _tt(Time=time, Date=_tt(Year=now.year, Month=now.month, Day=now.day))
        stated = _tt(UTCDateTime=moment) if self.states_utc else ""
        return _tag("tds:SystemDateAndTime", _tt(DateTimeType="Manual", DaylightSavings="false") + stated)

    def GetServices(self, _, request):
        assert request.findtext("tds:IncludeCapability", "", SPACES) == "false"
        version = _tag("tds:Version", _tt(Major=2, Minor=60))
        return "".join(
            _tag(
                "tds:Service",
                _tag("tds:Namespace", SPACES[prefix]) + _tag("tds:XAddr", f"http://{INNER}{path}") + version,
            )
            for path, prefix in PATHS.items()
            if prefix in ("tds", *self.media)
        )

    def GetCapabilities(self, *_):
        media = _tt(XAddr=f"http://{INNER}/onvif/Media?v=1", StreamingCapabilities=_tt(RTP_RTSP_TCP="true"))
        return _tag("tds:Capabilities", _tt(Media=media) if "trt" in self.media else "")

    def GetVideoSourceConfigurations(self, prefix, _):
        numbers = range(1, max((each.source or 0 for each in self.profiles), default=0) + 1)
        return "".join(self._source(f"{prefix}:Configurations", number) for number in numbers)

    def GetProfiles(self, prefix, request):
        types = {each.text for each in request.findall("tr2:Type", SPACES)}
        return "".join(self._profile(prefix, each, types) for each in self.profiles)

    def GetStreamUri(self, prefix, request):
        if prefix == "trt":
            assert request.findtext("trt:StreamSetup/tt:Stream", "", SPACES) == "RTP-Unicast"
            assert request.findtext("trt:StreamSetup/tt:Transport/tt:Protocol", "", SPACES) == "RTSP"
        else:
            assert [each.tag.split("}")[1] for each in request] == ["Protocol", "ProfileToken"]
            assert request.findtext("tr2:Protocol", "", SPACES) == "RTSP"
        token = request.findtext(f"{prefix}:ProfileToken", "", SPACES)
        profile = next(each for each in self.profiles if each.token == token)
        self._suffer(profile.trouble)
        uri = f"rtsp://{USERNAME}:{PASSWORD}@{INNER}/{token}?a=1&b=2" if profile.uri is None else profile.uri
        if prefix == "tr2":
            return _tag("tr2:Uri", escape(uri))
        return _tag(
            "trt:MediaUri",
            _tt(Uri=escape(uri), InvalidAfterConnect="false", InvalidAfterReboot="false", Timeout="PT0S"),
        )

    def _source(self, tag, number):
        bounds = '<tt:Bounds x="0" y="0" width="{}" height="{}"/>'.format(*self.source_size)
        return _tag(tag, _tt(Name="Video", UseCount=2, SourceToken=f"source{number}") + bounds, f"config{number}")

    def _profile(self, prefix, profile, types):
        """Media has no H.265, and Media2 lists only the types of configuration that are asked for."""
        parts = ""
        is_old = prefix == "trt"
        if profile.source and (is_old or types & {"All", "VideoSource"}):
            parts += self._source("tt:VideoSourceConfiguration" if is_old else "tr2:VideoSource", profile.source)
        if profile.size and (profile.encoding != "H265" if is_old else types & {"All", "VideoEncoder"}):
            size = _tt(Width=profile.size[0], Height=profile.size[1])
            encoder = _tt(Name="Encoder", UseCount=1, Encoding=profile.encoding, Resolution=size, Quality=4)
            if is_old:
                multicast = _tt(Address=_tt(Type="IPv4"), Port=0, TTL=0, AutoStart="false")
                encoder += _tt(Multicast=multicast, SessionTimeout="PT60S")
            parts += _tag("tt:VideoEncoderConfiguration" if is_old else "tr2:VideoEncoder", encoder, "encoder")
        name = escape(profile.token.title())
        content = _tt(Name=name) + parts if is_old else _tag("tr2:Name", name) + _tag("tr2:Configurations", parts)
        return _tag(f"{prefix}:Profiles", content, profile.token)


def _tag(name, content, token=None):
    return f"<{name}{f' token={quoteattr(token)}' if token else ''}>{content}</{name}>"


def _tt(**elements):
    return "".join(_tag(f"tt:{name}", content) for name, content in elements.items())


def _fault(code):
    codes = _tag("s:Value", "s:Sender") + _tag("s:Subcode", _tag("s:Value", f"ter:{code}"))
    reason = f'<s:Text xml:lang="en">No, for {escape(PASSWORD)}</s:Text>'
    return _tag("s:Fault", _tag("s:Code", codes) + _tag("s:Reason", reason))
