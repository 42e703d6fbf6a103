"""Finds the streams of one channel, given a host and a login."""

import asyncio
from collections import defaultdict

import httpx

from facelearn.service.errors import Refusal
from facelearn.service.integrations.onvif import choosing
from facelearn.service.integrations.onvif.choosing import OnvifProfile
from facelearn.service.integrations.onvif.device import (
    REQUEST_SECONDS,
    DeviceFault,
    NoConnection,
    OnvifDevice,
)
from facelearn.service.integrations.onvif.found import FoundStreams, OnvifChannel, OnvifStream
from facelearn.service.integrations.onvif.media import MediaService, media_services

PATIENCE = 20.0
OTHER_CHANNELS_SECONDS = 10.0


async def find_streams(host: str, port: int, username: str, password: str, channel: int | None) -> FoundStreams:
    """Asks a device for the streams of one channel. Without a `channel`, it takes the one with the largest stream."""
    # A device may close an idle connection at any time, so each request has its own. No TLS is spoken.
    limits = httpx.Limits(max_keepalive_connections=0)
    timeout = httpx.Timeout(None, connect=REQUEST_SECONDS / 2)
    async with httpx.AsyncClient(limits=limits, timeout=timeout, trust_env=False, verify=False) as http:
        try:
            return await _ask(OnvifDevice(http, host, port, username, password), channel)
        except TimeoutError:
            raise Refusal(f"{host} did not answer on port {port} within {PATIENCE:g} seconds.") from None
        except NoConnection:
            advice = "ONVIF is often on port 80, 2020, 8000 or 8899, and off at first."
            raise Refusal(f"Nothing answers at {host}, port {port}. {advice}") from None
        except DeviceFault as fault:
            raise Refusal(f"{host}, port {port}, does not answer as an ONVIF camera does: it {fault}.") from None


async def _ask(device: OnvifDevice, channel: int | None) -> FoundStreams:
    start = asyncio.get_running_loop().time()
    problem = "offers no video stream"
    async with asyncio.timeout_at(start + PATIENCE):
        services = await media_services(device)
    for service in services:
        try:
            async with asyncio.timeout_at(start + PATIENCE):
                profiles = await service.profiles()
        except DeviceFault as fault:
            problem = f"lists no streams: it {fault}"
            continue
        survey = _Survey(service, choosing.largest_first(profiles))
        wanted = [number for number in survey.channels if channel in (None, number)]
        await survey.ask(wanted, start)
        if survey.addresses:
            return survey.outcome()
        if wanted:
            problem = f"gives the address of no stream. {' '.join(survey.omissions()).removesuffix('.')}"
        elif profiles:
            problem = f"has no video on channel {channel}. Its channels are {_listed(sorted(survey.channels))}"
    raise Refusal(f"{device.host} speaks ONVIF, but {problem}.")


class _Survey:
    """The addresses of a service's profiles, as far as they have been asked for. The largest come first."""

    def __init__(self, service: MediaService, profiles: list[OnvifProfile]) -> None:
        self._service = service
        self._profiles = profiles
        self.channels: dict[int, list[OnvifProfile]] = defaultdict(list)
        for profile in profiles:
            self.channels[profile.channel].append(profile)
        self.addresses: dict[OnvifProfile, str] = {}
        self._faults: dict[str, list[OnvifProfile]] = defaultdict(list)
        self._unasked: list[OnvifProfile] = []

    async def ask(self, channels: list[int], start: float) -> None:
        """Asks for the address of each profile of these channels.

        It sends one request at a time, which any recorder bears. Once a channel has a stream, the other channels get
        less time.
        """
        self._unasked = [profile for number in channels for profile in self.channels[number]]
        try:
            for number in channels:
                async with asyncio.timeout_at(start + (OTHER_CHANNELS_SECONDS if self.addresses else PATIENCE)):
                    for profile in self.channels[number]:
                        try:
                            self.addresses[profile] = await self._service.address_of(profile)
                        except DeviceFault as fault:
                            self._faults[str(fault)].append(profile)
                        del self._unasked[0]
        except TimeoutError:
            if not self.addresses:
                raise

    def outcome(self) -> FoundStreams:
        working = [each for each in self._profiles if each in self.addresses]
        main = working[0]
        url = self.addresses[main]
        others = [each for each in working if each.channel == main.channel and self.addresses[each] != url]
        small = choosing.small_one(main, others)
        doubt = choosing.doubt_about(main, self.channels[main.channel][0])
        return FoundStreams(
            url=url,
            watch_url=self.addresses[small] if small else None,
            streams=[
                OnvifStream(self.addresses[each], each.width, each.height, each.source, each.channel)
                for each in working
            ],
            channel=main.channel,
            channels=[OnvifChannel(number, own[0].name) for number, own in sorted(self.channels.items())],
            warnings=([doubt] if doubt else []) + self.omissions(),
        )

    def omissions(self) -> list[str]:
        lines = [
            f"Left out, since the device {cause}: {', '.join(self._called(each) for each in profiles)}."
            for cause, profiles in self._faults.items()
        ]
        if late := sorted({profile.channel for profile in self._unasked}):
            lines.append(
                f"There was no time for all streams of these channels, which can still be chosen: {_listed(late)}."
            )
        return lines

    def _called(self, profile: OnvifProfile) -> str:
        return f'"{profile.name}"' + (f" of channel {profile.channel}" if len(self.channels) > 1 else "")


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers))
