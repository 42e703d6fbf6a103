"""A device's profiles and their addresses, from either version of ONVIF's media service."""

import re
from contextlib import suppress
from dataclasses import dataclass
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from facelearn.service.integrations.onvif.choosing import OnvifProfile
from facelearn.service.integrations.onvif.device import DEVICE, DEVICE_PATH, DeviceFault, NoConnection, OnvifDevice
from facelearn.service.integrations.onvif.soap import SoapRequest, text_at


@dataclass(frozen=True)
class _Version:
    namespace: str
    profile_arguments: str
    uri_arguments: str
    source_path: str
    encoder_path: str
    lists_every_encoder: bool


MEDIA2 = _Version(
    namespace="http://www.onvif.org/ver20/media/wsdl",
    profile_arguments="<Type>All</Type>",
    uri_arguments="<Protocol>RTSP</Protocol>",
    source_path="Configurations/VideoSource",
    encoder_path="Configurations/VideoEncoder",
    lists_every_encoder=True,
)
MEDIA1 = _Version(
    namespace="http://www.onvif.org/ver10/media/wsdl",
    profile_arguments="",
    uri_arguments=(
        "<StreamSetup><tt:Stream>RTP-Unicast</tt:Stream>"
        "<tt:Transport><tt:Protocol>RTSP</tt:Protocol></tt:Transport></StreamSetup>"
    ),
    source_path="VideoSourceConfiguration",
    encoder_path="VideoEncoderConfiguration",
    lists_every_encoder=False,  # It has no word for H.265.
)


class MediaService:
    def __init__(self, device: OnvifDevice, version: _Version, address: str) -> None:
        self._device = device
        self._version = version
        self._path = "/" + re.sub(r"^\w+://[^/]*|\s.*", "", address, flags=re.DOTALL).removeprefix("/")

    async def profiles(self) -> list[OnvifProfile]:
        """Returns the profiles that have video, in the device's order."""
        version = self._version
        listed = (await self._call("GetProfiles", version.profile_arguments)).findall("Profiles")
        signs = [version.encoder_path] if version.lists_every_encoder else [version.encoder_path, version.source_path]
        videos = [each for each in listed if any(each.find(sign) is not None for sign in signs)]
        sources = [text_at(each, f"{version.source_path}/SourceToken") for each in videos]
        inputs = list(dict.fromkeys(await self._inputs() + sources))
        return [
            self._profile(each, source, inputs.index(source) + 1) for each, source in zip(videos, sources, strict=True)
        ]

    async def address_of(self, profile: OnvifProfile) -> str:
        arguments = f"{self._version.uri_arguments}<ProfileToken>{escape(profile.token)}</ProfileToken>"
        return self._device.stream_address(text_at(await self._call("GetStreamUri", arguments), ".//Uri"))

    async def _inputs(self) -> list[str]:
        """Returns the tokens of all video sources.

        With them, a channel keeps its number even if a channel before it has no profile.
        """
        with suppress(DeviceFault):
            result = await self._call("GetVideoSourceConfigurations")
            return [text_at(each, "SourceToken") for each in result.findall("Configurations")]
        return []

    def _profile(self, element: Element, source: str, channel: int) -> OnvifProfile:
        token = element.get("token", "")
        name = "".join(char for char in text_at(element, "Name") or token if char.isprintable())[:64]
        width = _pixels(text_at(element, f"{self._version.encoder_path}/Resolution/Width"))
        height = _pixels(text_at(element, f"{self._version.encoder_path}/Resolution/Height"))
        bounds = element.find(f"{self._version.source_path}/Bounds")
        source_width = 0 if bounds is None else _pixels(bounds.get("width", ""))
        return OnvifProfile(token, name, source, channel, width, height, source_width)

    async def _call(self, operation: str, arguments: str = "") -> Element:
        return await self._device.call(SoapRequest(self._version.namespace, self._path, operation, arguments))


async def media_services(device: OnvifDevice) -> list[MediaService]:
    """Returns the media services that the device has, the newer version first.

    An old device names its service only in GetCapabilities.
    """
    try:
        request = SoapRequest(DEVICE, DEVICE_PATH, "GetServices", "<IncludeCapability>false</IncludeCapability>")
        listed = (await device.call(request)).findall("Service")
    except NoConnection:
        raise
    except DeviceFault:
        listed = []
    addresses = {text_at(each, "Namespace"): text_at(each, "XAddr") for each in listed}
    versions = [each for each in (MEDIA2, MEDIA1) if addresses.get(each.namespace)]
    if versions:
        return [MediaService(device, each, addresses[each.namespace]) for each in versions]
    result = await device.call(SoapRequest(DEVICE, DEVICE_PATH, "GetCapabilities", "<Category>All</Category>"))
    address = text_at(result, "Capabilities/Media/XAddr")
    return [MediaService(device, MEDIA1, address)] if address else []


def _pixels(text: str) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,5}", text) else 0
