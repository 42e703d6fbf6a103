"""Each kind of camera and recorder, as a stand-in that answers in ONVIF's SOAP."""

import asyncio
import logging
import random
import re
from base64 import b64encode
from dataclasses import replace
from datetime import timedelta
from xml.sax.saxutils import escape

import pytest

from facelearn.service.errors import Refusal
from tests.support.onvif_device import CAMERA, PASSWORD, USERNAME, MediaProfile, OnvifStandIn, recorder
from tests.support.stand_ins import StandIn

finding = pytest.importorskip("facelearn.service.integrations.onvif.finding", reason="the extra onvif is not installed")
device_module = pytest.importorskip("facelearn.service.integrations.onvif.device")

DAY = timedelta(days=1)
TIME = "GetSystemDateAndTime"
SMALL, MAIN = CAMERA
H265 = MediaProfile("main", (3840, 2160), encoding="H265")
LOGINS = {
    "token": {"login": "token"},
    "md5": {"login": "digest"},
    "sha-256": {"login": "digest", "algorithms": ("SHA-256",)},
    "two algorithms": {"login": "digest", "algorithms": ("SHA-256", "MD5")},
    "one use of a nonce": {"login": "digest", "nonce_uses": 1},
    "digest for everything": {"login": "digest", "open_to_all": ()},
    "token for everything": {"login": "token", "open_to_all": ()},
    "digest, and a fault for a token": {"login": "digest", "token_fault": "MustUnderstand"},
    "either": {"login": "either"},
    "both": {"login": "both"},
    "digest first, and later both": {"login": "both", "open_to_all": (), "without_token": (TIME, "GetServices")},
    "open profiles": {"login": "either", "open_to_all": (TIME, "GetServices", "GetProfiles")},
    "no word of a login": {"login": "token", "no_login_fault": "Action"},
}


def ask(device, channel=None, *, username=USERNAME, password=PASSWORD):
    return asyncio.run(finding.find_streams("127.0.0.1", device.port, username, password, channel))


def found_on(*profiles, channel=None, **traits):
    with OnvifStandIn(profiles or CAMERA, **traits) as device:
        return ask(device, channel)


def refusal(device, channel=None, **login):
    with device, pytest.raises(Refusal) as raised:
        ask(device, channel, **login)
    return raised.value.detail


def chosen(found):
    """The tokens of the main and the small stream."""
    return tuple(
        url and re.fullmatch(r"rtsp://127.0.0.1:1/(.*)\?a=1&b=2", url)[1] for url in (found.url, found.watch_url)
    )


@pytest.mark.parametrize("traits", LOGINS.values(), ids=LOGINS)
def test_the_right_password_never_fails_and_never_shows(traits, caplog):
    caplog.set_level(logging.DEBUG)
    with OnvifStandIn(clock=-3000 * DAY, at_any_time=(TIME,), **traits) as device:
        found = ask(device)
    assert (chosen(found), found.warnings, device.failed_logins) == (("main", "small"), [], 0)
    sent = "".join(f"{headers}{body.decode()}" for _, headers, body in device.requests)
    for spelling in (PASSWORD, escape(PASSWORD), b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()):
        assert spelling not in sent + caplog.text + found.model_dump_json()


@pytest.mark.parametrize("traits", LOGINS.values(), ids=LOGINS)
def test_a_wrong_password_is_refused_after_at_most_two_attempts(traits):
    device = OnvifStandIn(recorder(range(1, 9)), media=("trt", "tr2"), **traits)
    words = refusal(device, password="marker")
    assert re.search("refused the login|denies this user", words), words
    assert "marker" not in words
    assert 1 <= device.failed_logins <= 2


def test_a_request_that_is_not_supported_costs_no_attempt_at_a_digest():
    device = OnvifStandIn(login="digest", faults={"tds:GetServices": "ActionNotSupported"})
    assert "refused the login" in refusal(device, password="wrong")
    assert device.failed_logins == 1


def test_a_wrong_password_and_an_unknown_time_cost_three_attempts():
    device = OnvifStandIn(login="either", open_to_all=(), clock=DAY, date_header=DAY)
    assert (
        refusal(device, password="wrong") == "The camera refused the login. Some cameras keep separate users for ONVIF."
    )
    assert device.failed_logins == 3


@pytest.mark.parametrize("login", ["digest", "either"])
def test_a_device_with_digest_is_sent_no_token(login):
    with OnvifStandIn(login=login) as device:
        ask(device)
    assert not any(b"UsernameToken" in body for _, _, body in device.requests)


def test_a_login_is_settled_once():
    with OnvifStandIn() as device:
        ask(device)
    profiles = ["tds:GetServices", "trt:GetProfiles", f"tds:{TIME}", "trt:GetProfiles"]
    assert device.operations == [*profiles, "trt:GetVideoSourceConfigurations", *["trt:GetStreamUri"] * 2]


def test_a_device_may_want_no_login_and_says_if_it_does():
    with OnvifStandIn([replace(MAIN, uri="rtsp://127.0.0.2/live")], login="none") as device:
        assert ask(device, username="", password="").url == "rtsp://127.0.0.1/live"
    device = OnvifStandIn(login="either")
    assert "wants a username" in refusal(device, username="", password="")
    assert device.failed_logins == 0


def test_a_basic_login_is_never_sent():
    device = OnvifStandIn(login="basic")
    assert "Basic login" in refusal(device)
    assert not any("Authorization" in headers for _, headers, _ in device.requests)


def test_a_digest_of_an_unknown_kind_gives_way_to_a_token():
    assert chosen(found_on(login="either", algorithms=("SHA-512-256",))) == ("main", "small")


def test_a_token_serves_where_the_right_digest_is_refused(monkeypatch):
    monkeypatch.setattr(OnvifStandIn, "_takes_digest", lambda *_: False)
    assert chosen(found_on(login="either")) == ("main", "small")


def test_a_token_that_proved_nothing_does_not_replace_the_digest():
    first_reply = iter([b""])
    assert chosen(found_on(login="digest", mangle=lambda text: next(first_reply, text))) == ("main", "small")
    denied = replace(MAIN, trouble="NotAuthorized")
    assert chosen(found_on(denied, SMALL, login="digest", token_fault="MustUnderstand")) == ("small", None)


def test_no_redirect_or_proxy_is_followed(monkeypatch):
    with StandIn() as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        device = StandIn()
        device.answer = lambda *_: (307, b"", {"Location": other.url})
        assert "HTTP 307" in refusal(device)
    assert other.requests == []


NO_CLOCK = {f"tds:{TIME}": "ActionNotSupported"}
CLOCKS = {
    "ahead": {"clock": 9 * DAY},
    "no time stated": {"states_utc": False},
    "a fault": {"faults": NO_CLOCK},
    "a dropped connection": {"faults": {f"tds:{TIME}": "drop"}},
    "the year 0": {"mangle": lambda text: re.sub(rb"Year>\d+", b"Year>0", text)},
    "only in the header": {"faults": NO_CLOCK, "clock": DAY, "date_header": DAY},
    "local time in the header": {"faults": NO_CLOCK, "date_header": DAY / 3},
    "a login for the time": {"open_to_all": ()},
    "a login for a wrong time": {"open_to_all": (), "clock": -DAY, "date_header": -DAY},
    "a wrong time and digest": {"login": "digest", "faults": NO_CLOCK, "clock": DAY},
}


@pytest.mark.parametrize("traits", CLOCKS.values(), ids=CLOCKS)
def test_any_clock_will_do(traits):
    assert chosen(found_on(**traits)) == ("main", "small")


def test_a_clock_that_cannot_be_read_is_named_as_a_cause():
    assert "check its clock" in refusal(OnvifStandIn(faults=NO_CLOCK, clock=DAY))
    assert "clock" not in refusal(OnvifStandIn(clock=DAY), password="wrong")
    device = OnvifStandIn(faults=NO_CLOCK, date_header=timedelta())
    refusal(device, password="wrong")
    assert device.failed_logins == 1


SERVICES = {
    "only Media2": {"media": ("tr2",), "faults": {"tds:GetCapabilities": "ActionNotSupported"}},
    "no GetCapabilities": {"faults": {"tds:GetCapabilities": "ActionNotSupported"}},
    "no GetServices": {"faults": {"tds:GetServices": "ActionNotSupported"}},
    "no GetServices, with digest": {"login": "digest", "faults": {"tds:GetServices": "drop"}},
    "no list of sources": {"faults": {"trt:GetVideoSourceConfigurations": "ActionNotSupported"}},
    "Media2 lists nothing": {"media": ("trt", "tr2"), "faults": {"tr2:GetProfiles": "Action"}},
    "Media2 gives no address": {"media": ("trt", "tr2"), "faults": {"tr2:GetStreamUri": "Action"}},
    "a bare ampersand": {"mangle": lambda text: text.replace(b"&amp;", b"&")},
    "CDATA": {
        "mangle": lambda text: re.sub(rb"rtsp://[^<]*(/\w+\?a=1)&amp;b=2", rb"<![CDATA[rtsp://x:1\1&b=2]]>", text)
    },
    "an undeclared prefix": {"mangle": lambda text: text.replace(b"xmlns:tt=", b"xmlns:other=")},
    "a mark and blank lines": {"mangle": lambda text: b"\xef\xbb\xbf\r\n" + text.replace(b">", b">\n ") + b"\0"},
    "a maker's own element": {"mangle": lambda text: text.replace(b"<tt:Name>", "<tt:名/><tt:Name>".encode())},
    "a name like a refusal": {"mangle": lambda text: text.replace(b"Small", b"Security")},
    "a token for everything, and no GetServices": {"open_to_all": (), "faults": {"tds:GetServices": "Action"}},
    "a name in GBK": {"mangle": lambda text: text.replace(b"Small", "子码流".encode("gbk"))},
}


@pytest.mark.parametrize("traits", SERVICES.values(), ids=SERVICES)
def test_any_set_of_services_will_do(traits):
    found = found_on(**traits)
    assert (chosen(found), found.warnings) == (("main", "small"), [])


def test_a_device_without_video_says_so():
    assert "offers no video stream" in refusal(OnvifStandIn(media=()))
    assert "offers no video stream" in refusal(OnvifStandIn([MediaProfile("sound", None, None)]))
    assert "lists no streams: it answered with the fault Action." in refusal(
        OnvifStandIn(faults={"trt:GetProfiles": "Action"})
    )
    assert refusal(OnvifStandIn([replace(MAIN, trouble="NoProfile")])) == (
        "127.0.0.1 speaks ONVIF, but gives the address of no stream. "
        'Left out, since the device answered with the fault NoProfile: "Main".'
    )


def test_an_answer_that_is_too_long_or_never_comes_is_named(monkeypatch):
    monkeypatch.setattr(device_module, "MOST_BYTES", 100)
    assert "too long" in refusal(OnvifStandIn())
    monkeypatch.undo()
    monkeypatch.setattr(finding, "PATIENCE", 0.1)
    for operation in ("tds:GetServices", "trt:GetProfiles", "trt:GetStreamUri"):
        assert "within 0.1 seconds" in refusal(OnvifStandIn(login="none", faults={operation: "hang"}))


@pytest.mark.parametrize("profiles", [(H265, SMALL), (SMALL, H265), (MediaProfile("small", (1280, 720)), H265)])
def test_an_h265_stream_that_has_no_encoder_is_the_main_one(profiles):
    found = found_on(*profiles, source_size=(3840, 2160))
    assert chosen(found) == ("main", "small")
    assert (found.streams[0].url, found.streams[0].width) == (found.url, 0)
    assert ["does not state its size" in warning for warning in found.warnings] == [True]


def test_media2_states_the_size_of_h265_and_which_profiles_have_no_video():
    found = found_on(MediaProfile("events", None), SMALL, H265, media=("trt", "tr2"))
    assert (chosen(found), found.warnings) == (("main", "small"), [])
    assert [(each.width, each.height) for each in found.streams] == [(3840, 2160), (640, 360)]


@pytest.mark.parametrize(
    ("main", "source_size"),
    [(H265, (3840, 2160)), (MAIN, (2688, 1520)), (replace(MAIN, size=(1280, 720)), (1280, 720))],
)
def test_an_h265_stream_after_the_main_one_is_the_small_one(main, source_size):
    assert chosen(found_on(main, replace(SMALL, encoding="H265"), source_size=source_size)) == ("main", "small")


def test_the_small_stream_is_never_chosen_in_silence():
    found = found_on(SMALL, replace(MAIN, trouble="ConfigurationConflict"))
    assert chosen(found) == ("small", None)
    assert found.warnings == [
        '"Small" (640×360) is used in place of "Main". Faces in it may be too small.',
        'Left out, since the device answered with the fault ConfigurationConflict: "Main".',
    ]
    # Some devices do not list their H.265 profile at all.
    for size, source_size, warns in (
        ((640, 360), (640, 360), True),
        ((1280, 720), (3840, 2160), True),
        ((1280, 720), (1280, 720), False),
        ((1920, 1080), (3840, 2160), False),
    ):
        warnings = found_on(replace(SMALL, size=size), source_size=source_size).warnings
        assert ["may be too small" in warning for warning in warnings] == ([True] if warns else [])


def test_the_small_stream_is_the_smallest_other_one():
    middle, twin = MediaProfile("middle", (1280, 720)), replace(MAIN, token="twin")
    assert chosen(found_on(middle, SMALL, MAIN)) == ("main", "small")
    assert chosen(found_on(MAIN, twin)) == ("main", None)
    assert chosen(found_on(MAIN, replace(SMALL, uri="rtsp://127.0.0.2:1/main?a=1&b=2"))) == ("main", None)


@pytest.mark.parametrize("login", ["token", "digest"])
def test_faulty_profiles_are_left_out_and_named(login, monkeypatch):
    monkeypatch.setattr(device_module, "REQUEST_SECONDS", 0.5)
    profiles = recorder(range(1, 6))
    changes = {0: {"trouble": "NotAuthorized"}, 1: {"trouble": "NotAuthorized"}, 4: {"trouble": "drop"}}
    changes |= {5: {"uri": "rtsp:live"}, 6: {"uri": "rtsp://127.0.0.2:port/"}, 9: {"trouble": "hang"}}
    found = found_on(*(replace(each, **changes.get(index, {})) for index, each in enumerate(profiles)), login=login)
    assert (chosen(found), found.channel, len(found.streams)) == (("main2", "small2"), 2, 4)
    assert found.warnings == [
        'Left out, since the device denies this user access: "Main1" of channel 1, "Small1" of channel 1.',
        'Left out, since the device broke off its answer: "Main3" of channel 3.',
        'Left out, since the device gave no valid address: "Small3" of channel 3, "Main4" of channel 4.',
        'Left out, since the device did not answer in time: "Small5" of channel 5.',
    ]


def test_without_a_choice_a_channel_with_its_main_stream_comes_before_one_without():
    profiles = recorder([1, 2])
    found = found_on(replace(profiles[0], trouble="Action"), *profiles[1:])
    assert (chosen(found), found.channel) == (("main2", "small2"), 2)


@pytest.mark.parametrize("media", [("trt",), ("tr2",)])
def test_a_channel_keeps_its_number_and_only_its_streams_are_asked_for(media):
    profiles = recorder([number for number in range(64, 0, -1) if number != 2])
    with OnvifStandIn(profiles, media=media, login="digest") as device:
        found = ask(device, 3)
    assert (chosen(found), found.channel, found.warnings) == (("main3", "small3"), 3, [])
    assert [(each.channel, each.source) for each in found.streams] == [(3, "source3")] * 2
    assert [(each.number, each.name) for each in found.channels][:2] == [(1, "Main1"), (3, "Main3")]
    assert (len(found.channels), device.operations.count(f"{media[0]}:GetStreamUri")) == (63, 2)
    assert refusal(OnvifStandIn(recorder([1, 3]), media=media), 2).endswith("on channel 2. Its channels are 1, 3.")


def test_a_slow_recorder_still_gives_one_channel_and_lists_the_others(monkeypatch):
    monkeypatch.setattr(finding, "OTHER_CHANNELS_SECONDS", 0)
    found = found_on(*recorder(range(1, 5)))
    assert (chosen(found), len(found.channels)) == (("main1", "small1"), 4)
    assert found.warnings == [
        "There was no time for all streams of these channels, which can still be chosen: 2, 3, 4."
    ]


def test_each_channel_of_any_recorder_has_its_own_largest_and_smallest_stream():
    rng = random.Random(0)
    for _ in range(8):
        widths = rng.sample(range(320, 4000), 9)
        profiles = [MediaProfile(f"<{width}>", (width, 720), rng.randint(1, 3)) for width in widths]
        channel = rng.choice([None, profiles[0].source])
        found = found_on(*profiles, channel=channel, media=(rng.choice(["trt", "tr2"]),))
        by_size = sorted(profiles, key=lambda each: each.size)
        assert found.channel == (channel or by_size[-1].source)
        own = [each.token for each in by_size if each.source == found.channel]
        assert chosen(found) == (own[-1], own[0] if len(own) > 1 else None)
        assert found.streams[0].url == found.url


def test_a_name_holds_no_control_characters_and_a_size_may_be_nonsense():
    def mangle(text):
        return text.replace(b"Main<", "Ma\u009b\nin<".encode()).replace(b">1920<", b">wide<")

    found = found_on(mangle=mangle)
    assert (chosen(found), found.channels[0].name) == (("main", "small"), "Main")
