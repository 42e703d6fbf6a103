"""Where a camera is. The only place that joins an address to its login, or takes the two apart."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote, urlsplit

SCHEMES = ("rtsp", "rtsps", "rtmp", "http", "https")
# Some makers put the login in the path or the query, as in /user=admin&password=x or ?pwd=x.
SECRET_PARAMETER = re.compile(
    r"(?i)((?:pass[a-z]*|p[sw]+d?|pas|token|secret|key|auth|sig[a-z]*|code|\bpin|\bp)=)([^&]*)"
)
MASK = "***"


@dataclass(frozen=True)
class Address:
    location: str = field(repr=False)
    """A URL without a login, or the absolute path of a file or a device."""
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    verify_tls: bool = False
    """Whether to check the camera's certificate. It is off by default, since most cameras sign their own."""

    @classmethod
    def of_url(cls, url: str, username: str | None = None, password: str | None = None) -> Self:
        """Reads a camera's URL, and separates its login from its location. Raises ValueError for a bad URL.

        A login in the URL is percent-encoded. A `username` or `password` that is given apart is plain text, and wins
        over the one in the URL. No error quotes the URL.
        """
        url = url.strip()
        if not url.lower().startswith(tuple(f"{scheme}://" for scheme in SCHEMES)):
            raise ValueError("A camera's URL must start with rtsp://, rtsps://, rtmp://, http:// or https://.")
        if not url.isprintable():
            raise ValueError("A camera's URL must hold no control character.")
        ambiguous = ValueError(
            "The URL's host or port is unclear. Give the login as username and password, or percent-encode it: "
            "/ is %2F, # is %23, ? is %3F and @ is %40."
        )
        if (number := re.match(r"\w+://(?:[^/?#]*@)?[^/?#@]*:(\d{5,20})(?:[/?#][^@]*)?$", url)) and int(
            number[1]
        ) > 65535:
            raise ValueError("The URL's port is too high: ports run from 1 to 65535. RTSP's is usually 554.")
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise ambiguous from None
        if "@" in parts.path + parts.query + parts.fragment:
            raise ambiguous
        if not parts.hostname or " " in parts.hostname or port == 0:
            raise ValueError("A camera's URL must name a host, and a port from 1 to 65535 if any.")
        username = username or unquote(parts.username or "") or None
        password = password or unquote(parts.password or "") or None
        rest = url[len(f"{parts.scheme}://{parts.netloc}") :]
        return cls(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{rest}", username, password)

    @classmethod
    def of_argument(cls, text: str) -> Self:
        """Reads a camera from the command line: a URL, a file, a device, or the number of a video device."""
        if "://" in text:
            return cls.of_url(text)
        path = Path(f"/dev/video{text}" if text.isdecimal() else text).expanduser().absolute()
        if not path.exists() or path.is_dir():
            named = "The camera" if "@" in text else f"The camera {path}"
            raise ValueError(f"{named} is neither a URL such as rtsp://…, nor a file or device that exists.")
        return cls(str(path))

    @property
    def is_url(self) -> bool:
        return "://" in self.location

    @property
    def shown(self) -> str:
        return SECRET_PARAMETER.sub(rf"\1{MASK}", self.location)

    def unmask(self, url: str) -> str:
        """Puts this address's secrets back into a URL that was edited from `shown`, in place of their masks."""
        secrets = dict(SECRET_PARAMETER.findall(self.location))
        return SECRET_PARAMETER.sub(lambda m: m[1] + (secrets.get(m[1], MASK) if m[2] == MASK else m[2]), url)

    @property
    def with_login(self) -> str:
        if not self.is_url or not (self.username or self.password):
            return self.location
        login = f"{quote(self.username or '', safe='')}:{quote(self.password or '', safe='')}"
        return self.location.replace("://", f"://{login}@", 1)
