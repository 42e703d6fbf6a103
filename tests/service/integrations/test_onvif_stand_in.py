"""Holds the stand-in and our requests against ONVIF's own WSDL files, which another client ships. It has no Media2."""

import asyncio
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.onvif_device import PASSWORD, SPACES, USERNAME, OnvifStandIn

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("onvif"), reason="the extra test is not installed")]


def test_both_sides_send_what_the_wsdl_files_describe():
    from lxml import etree
    from zeep import Client, Settings

    from facelearn.service.integrations.onvif.finding import find_streams

    replies = []
    faults = {"tds:GetServices": "ActionNotSupported"}
    with OnvifStandIn(mangle=lambda text: replies.append(text) or text) as device:
        for device.faults in ({}, faults):
            asyncio.run(find_streams("127.0.0.1", device.port, USERNAME, PASSWORD, None))

    class Offline:
        def load(self, path):
            return Path(path).read_bytes()

    folder = Path(find_spec("onvif").origin).parent / "wsdl"
    files = {SPACES["tds"]: "devicemgmt.wsdl", SPACES["trt"]: "media.wsdl"}
    strict = Settings(strict=True)
    schemas = {
        space: Client(str(folder / file), transport=Offline(), settings=strict).wsdl.types
        for space, file in files.items()
    }
    checked = set()
    for text in (*replies, *(body for _, _, body in device.requests)):
        message = etree.fromstring(text).find("s:Body/*", SPACES)
        if schema := schemas.get(etree.QName(message).namespace):
            element, again = schema.get_element(message.tag), etree.Element("again")
            # Reading fails for an element that is out of place, and writing for one that is missing.
            element.render(again, element.parse(message, schema) or element())
            assert [each.tag for each in again[0].iter()] == [each.tag for each in message.iter()]
            checked.add(etree.QName(message).localname)
    assert len(checked) == 12
