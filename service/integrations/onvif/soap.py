"""ONVIF's messages: SOAP 1.2, perhaps signed with a WS-UsernameToken."""

import re
import secrets
from base64 import b64encode
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha1
from typing import cast
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from lxml import etree

WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"


@dataclass(frozen=True)
class SoapRequest:
    namespace: str
    path: str
    operation: str
    arguments: str = ""

    @property
    def content_type(self) -> str:
        return f'application/soap+xml; charset=utf-8; action="{self.namespace}/{self.operation}"'

    def envelope(self, header: str) -> str:
        return (
            '<?xml version="1.0" encoding="utf-8"?>'
            '<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:tt="http://www.onvif.org/ver10/schema">'
            f'{header}<s:Body><{self.operation} xmlns="{self.namespace}">{self.arguments}</{self.operation}></s:Body>'
            "</s:Envelope>"
        )


def username_token(username: str, password: str, now: datetime) -> str:
    """Returns a header that proves the password without holding it. `now` is in UTC, by the device's clock."""
    nonce = secrets.token_bytes(16)
    created = f"{now:%Y-%m-%dT%H:%M:%SZ}"
    digest = sha1(nonce + created.encode() + password.encode()).digest()
    return (
        f'<s:Header><wsse:Security xmlns:wsse="{WSS}wssecurity-secext-1.0.xsd"><wsse:UsernameToken>'
        f"<wsse:Username>{escape(username)}</wsse:Username>"
        f'<wsse:Password Type="{WSS}username-token-profile-1.0#PasswordDigest">'
        f"{b64encode(digest).decode()}</wsse:Password>"
        f'<wsse:Nonce EncodingType="{WSS}soap-message-security-1.0#Base64Binary">'
        f"{b64encode(nonce).decode()}</wsse:Nonce>"
        f'<wsu:Created xmlns:wsu="{WSS}wssecurity-utility-1.0.xsd">{created}</wsu:Created>'
        "</wsse:UsernameToken></wsse:Security></s:Header>"
    )


def body_of(content: bytes) -> Element | None:
    """Parses a SOAP envelope, and returns what its body holds, with plain tags. Returns None if there is nothing.

    The parsing is lenient, because devices mix up namespaces, and leave the & of an address unescaped.
    """
    text = content.decode("utf-8-sig", errors="replace").strip()
    text = re.sub(r"(<!\[CDATA\[[^<]*?]]>)|&(?!#?\w+;)", lambda match: match[1] or "&amp;", text)
    parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False, remove_comments=True)
    try:
        envelope = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError:
        return None
    if envelope is None:
        return None
    for element in envelope.iter(etree.Element):
        element.tag = re.search(r"[A-Za-z]\w*$|$", element.tag, re.ASCII)[0] or "other"  # type: ignore[index]
    return cast(Element | None, envelope.find("Body/*"))


def text_at(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()
