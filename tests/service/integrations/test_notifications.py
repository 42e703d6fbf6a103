"""Alerts for people: what an address may be, what arrives, and what is said when nothing does."""

import json
import logging
import re
import ssl
import time
from base64 import b64encode
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import quote, unquote
from zoneinfo import ZoneInfo

import pytest

from facelearn.service.api.v1.webhook_form import checked_address
from facelearn.service.errors import Refusal
from facelearn.service.history.visits import VisitLog
from facelearn.service.integrations.delivering import shown_address
from facelearn.service.integrations.notifications import sending
from facelearn.service.integrations.notifications.sentences import wording_of
from facelearn.service.integrations.notifications.services import SERVICES, service_of
from facelearn.service.store.candidates import CandidateRow
from facelearn.service.store.events import EventRow
from facelearn.service.workers.masking import masked, secrets_of
from facelearn.service.workers.webhook_sender import WebhookSender
from tests.support.crowds import enroll_crowd, stored_face
from tests.support.doorbell import visit_of
from tests.support.inboxes import Chats, MailServer, Ntfy
from tests.support.pictures import other_photo, portrait
from tests.support.reports import report
from tests.support.streams import certificate, free_port
from tests.support.waiting import until

NEW_YEAR = datetime(2026, 12, 31, 23, 5, tzinfo=UTC).timestamp()
EVENT = EventRow(
    **dict.fromkeys(["replaces", "label", "person_id", "name", "stranger_id", "error", "former_reason"]),
    serial=1,
    type="unknown",
    recognition_id="visit",
    camera_id="door",
    camera_name="Door",
    created_at=NEW_YEAR + 60,
    first_seen=NEW_YEAR - 60,
    last_seen=NEW_YEAR,
    score=0.1,
    ended=False,
    reason="stranger",
    candidates=[],
)
AWKWARD = r"@everyone <b>x</b> <!here> *[a](b)* \n =?utf-8?q?c?= 李雷"
JPEG = b"\xff\xd8 a picture \xff\xd9"


def notify(url, name="Grace", jpeg=JPEG):
    service = service_of(url := checked_address(url))
    return sending.notify(service, url, wording_of(replace(EVENT, name=name), "UTC", service.as_text), jpeg)


def as_read(text):
    return text.replace("\u200b", "")


@pytest.fixture
def chats(monkeypatch):
    monkeypatch.setattr(sending, "_signed_in", {})
    with Chats() as chats:
        chats.take_the_place_of_the_public_ones(monkeypatch)
        yield chats
        sending._signed_in.clear()  # It signs out.


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        ({}, "A stranger was at Door at 00:05 CET on Friday 1 January."),
        ({"type": "recognized", "name": "Zoë", "reason": None}, "Zoë was at Door at 00:05"),
        ({"reason": "poor_face"}, "Somebody whose face was unclear was at Door"),
        ({"type": "no_face", "reason": "no_face"}, "Somebody who showed no face was at Door"),
        (
            {"reason": "unsure", "candidates": [CandidateRow(1, "", "A"), CandidateRow(2, "", "B")]},
            "Somebody who may be A or B was",
        ),
        ({"reason": "unsure"}, "Somebody was at Door"),
        ({"type": "ended", "camera_name": None}, "A stranger left a camera that has been removed at 00:05"),
        ({"type": "corrected", "name": "Zoë"}, "Correction: Zoë was at Door at 00:04"),
        ({"type": "corrected", "recognition_id": None}, "Correction: nobody was at Door at 00:04"),
        (
            {"type": "camera_offline", "error": "No."},
            "The camera Door went offline at 00:06 CET on Friday 1 January. No.",
        ),
        ({"type": "camera_online"}, "The camera Door came back at 00:06"),
    ],
)
def test_the_sentence_says_who_where_and_when(change, sentence):
    assert wording_of(replace(EVENT, **change), "Europe/Oslo", str).sentence.startswith(sentence)


def test_without_a_time_zone_the_sentence_has_the_machine_s(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "JST-9")
        time.tzset()
        sentence = wording_of(EVENT, None, str).sentence
    time.tzset()
    assert "08:05 JST" in sentence


ADDRESSES = {
    "ntfy://127.0.0.1:81/marker?token=tk_marker&priority=high&click=https://a.example/": "ntfy://127.0.0.1:81",
    " NTFYS://ann:marker@[::1]/marker?format=text ": "ntfys://[::1]",
    "tgram://123456789:marker_abcdefghijklmnop/-100123": "tgram://",
    "slack://xoxb-marker-1/#door": "slack://",
    "https://hooks.slack.com/services/Tmarker/Bmarker/marker": "slack://",
    "discord://1234/marker?ping=@here": "discord://",
    "https://discord.com/api/webhooks/1234/marker-1": "discord://",
    "https://ptb.discord.com/api/v10/webhooks/1234/marker?thread_id=5": "discord://",
    "pover://marker@marker/phone/tablet": "pover://",
    "gotifys://localhost/marker": "gotifys://localhost",
    "matrixs://marker@localhost/#door:localhost": "matrixs://localhost",
    "matrix://ann:marker@localhost:8008/!id:localhost": "matrix://localhost:8008",
    "signal://localhost:8080/+4712345678/+4787654321": "signal://localhost:8080",
    "mailtos://ann:marker%40%3A@mail.example?to=bo@mail.example": "mailtos://mail.example",
    "https://automation.example/marker": "https://automation.example:443",
}


def test_each_service_is_accepted_and_shown_without_its_secrets():
    stored = [checked_address(url) for url in ADDRESSES]
    assert [shown_address(url) for url in stored] == list(ADDRESSES.values())
    assert {service_of(url) for url in stored} == {*SERVICES, None}


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        *((f"{scheme}://marker/marker", "must begin with") for scheme in ("dbus", "syslog", "file", "json", "gnome")),
        ("marker", "must begin with"),
        ("http://", "empty host"),
        ("discord://1/marker?template=/marker", "may have only"),
        ("discord://1/marker?ping=a;TEMPL%41TE =/marker", "may have only"),
        ("slack://xoxb-marker/#a?:token=1&template=/marker", "may have only"),
        ("tgram://123456789:marker/1?template=file:///marker", "may have only"),
        *((f"mailto://a:marker@localhost?{key}=/marker", "may have only") for key in ("pgppub", "pgpprv", "keyfile")),
        ("ntfy://localhost/marker?attach=/marker", "may have only"),
        ("ntfy://localhost/marker?format=markdown", "may have only"),
        ("matrix://marker@localhost/#a?mode=t2bot", "may have only"),
        ("ntfy://localhost/marker, syslog://", "one address"),
        ("ntfy://localhost/marker\nsyslog", "one address"),
        ("ntfy://%2Frun%2Fmarker.sock/a", "cannot be read"),
        ("ntfy://localhost:65536/marker", "cannot be read"),
        *((f"mailto://ann:a{sign}marker@localhost", "%40") for sign in "@:/?#"),
        ("ntfy://marker", "ntfys://HOST/TOPIC"),
        ("ntfy://localhost:81?to=marker", "ntfys://HOST/TOPIC"),
        ("ntfy://localhost/marker?mode=cloud", "ntfys://HOST/TOPIC"),
        ("ntfy://localhost/marker!", "ntfys://HOST/TOPIC"),
        ("tgram://123456789:marker", "CHAT_ID"),
        ("tgram://marker", "CHAT_ID"),
        ("slack://xoxb-marker-1", "CHANNEL"),
        ("ntfys://localhost/marker family door", "several"),
        ("ntfys://ann:123/marker@localhost/a", "several"),
        ("tgram://123456789:marker/111/222", "several"),
        ("slack://T1/B1/marker/#a/#b", "several"),
        ("pover://marker@marker/phone/#group", "several"),
        ("matrix://marker@localhost/#a/@b", "several"),
        ("signal://localhost/+4712345678/+4787654321/+4787654322", "several"),
        ("mailto://a:marker@localhost?to=a@mail.example,b@mail.example", "several"),
        ("slack://marker", "BOT_TOKEN"),
        ("discord://marker", "WEBHOOK_TOKEN"),
        ("pover://marker", "USER_KEY"),
        ("gotify://marker", "APP_TOKEN"),
        ("matrix://marker@localhost", "ROOM"),
        ("matrix://localhost/#marker", "ACCESS_TOKEN"),
        ("signal://localhost/+4712345678/+4787654321/marker", "TO_NUMBER"),
        ("mailto://localhost/marker", "USER"),
    ],
)
def test_an_address_that_reaches_for_more_or_lacks_a_part_is_refused_and_not_quoted(url, cause, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(Refusal, match=re.escape(cause)) as refused:
        checked_address(url)
    assert "marker" not in refused.value.detail + caplog.text


@pytest.mark.slow
def test_a_stranger_reaches_a_phone_with_their_own_face_and_the_local_time(either_store, api, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "httpx")  # The test's own requests.
    with Ntfy(tmp_path) as ntfy:
        made = api.post("/v1/webhooks", json={"url": ntfy.address("marker"), "name": "Phone", "tz": "Asia/Tokyo"})
        assert made.json()["secret"] is None
        api.enroll(AWKWARD, portrait("hopper"))
        visits = [visit_of(api, other_photo(who), "Back door") for who in ("collins", "hopper")]
        (hook,) = until(lambda: [each for each in api.items("/v1/webhooks") if each["delivered"] == 2])
        stranger, resident = messages = ntfy.messages("marker")
        assert [ntfy.picture_in(each) for each in messages] == [
            api.get(f"/v1/recognitions/{id}/image").content for id in visits
        ]
        assert api.post(f"/v1/webhooks/{hook['id']}/test").json() == {"delivered": True, "error": None}
        assert ntfy.picture_in(ntfy.messages("marker")[2])
    seen = datetime.fromisoformat(api.get(f"/v1/recognitions/{visits[0]}").json()["last_seen"])
    assert stranger["message"].startswith(
        f"A stranger was at Back door at {seen.astimezone(ZoneInfo('Asia/Tokyo')):%H:%M} JST"
    )
    assert (stranger["title"], "icon" in stranger) == ("A stranger was at Back door", False)
    assert (as_read(resident["message"]).startswith(f"{AWKWARD} was at"), "content_type" in resident) == (True, False)
    assert (hook["url"], api.items("/v1/webhooks")[0]["delivered"]) == (f"ntfy://127.0.0.1:{ntfy.port}", 2)
    assert "marker" not in made.text + api.get("/v1/audit").text + caplog.text


@pytest.mark.slow
def test_a_server_that_takes_no_picture_still_gets_the_text(start, tmp_path):
    api = start(no_workers=True)
    with Ntfy(tmp_path, attachments=False) as ntfy:
        id = api.post("/v1/webhooks", json={"url": ntfy.address("door")}).json()["id"]
        stored_face(api.context, 1, time.time())
        WebhookSender(api.context)._send_all(id)
        (hook,), (message,) = api.items("/v1/webhooks"), ntfy.messages("door")
        assert api.post(f"/v1/webhooks/{id}/test").json() == {"delivered": True, "error": hook["error"]}
        api.patch(f"/v1/webhooks/{id}", json={"include_image": False})
        assert api.post(f"/v1/webhooks/{id}/test").json() == {"delivered": True, "error": None}
    assert message["message"].startswith("A stranger was at")
    assert (hook["delivered"], hook["waiting"], "refused the picture" in hook["error"]) == (1, 0, True)


def test_an_alert_that_waited_is_not_sent_to_a_person_once_the_stranger_has_a_name(start, chats):
    api = start(no_workers=True)
    urls = f"gotify://127.0.0.1:{chats.port}/token", f"{chats.url}/program"
    ids = [api.post("/v1/webhooks", json={"url": url, "types": ["unknown"]}).json()["id"] for url in urls]
    first, _ = (stored_face(api.context, seed, time.time(), camera=str(seed)) for seed in (1, 2))
    api.correct(first, name="Grace")
    for id in ids:
        WebhookSender(api.context)._send_all(id)
    assert [(each["delivered"], each["waiting"]) for each in api.items("/v1/webhooks")] == [(1, 0), (2, 0)]
    assert len(chats.documents("/message")) == 1


def test_an_alert_that_is_not_sent_starts_no_cool_down(start, chats):
    api = start(no_workers=True)
    body = {"url": f"gotify://127.0.0.1:{chats.port}/token", "types": ["unknown"], "cooldown": 600}
    id, (label,), now = api.post("/v1/webhooks", json=body).json()["id"], enroll_crowd(api.context, [1]), time.time()
    for names in ([None, label], [None]):
        for name in names:
            with api.context.database.write() as connection:
                judged = report("track", (now - 9, time.time()), name, score=0.55)
                VisitLog.of(api.context).record(connection, [("door", judged)], now)
        WebhookSender(api.context)._send_all(id)
    assert (api.seen(), len(chats.requests)) == ([None], 1)


def test_a_person_hears_of_the_correction_of_a_recent_visit_alone(start, chats):
    api = start(no_workers=True)
    visits = [stored_face(api.context, seed, time.time() - 3000 * seed) for seed in (1, 2)]
    id = api.post("/v1/webhooks", json={"url": f"gotify://127.0.0.1:{chats.port}/token"}).json()["id"]
    for visit, name in zip(visits, ("Recent", "Old"), strict=True):
        api.correct(visit, name=name)
    WebhookSender(api.context)._send_all(id)
    assert [each["title"].partition(" was")[0] for each in chats.documents("/message")] == ["Correction: Recent"]


def test_a_token_is_masked_in_an_error_of_ours(start):
    api = start(no_workers=True)
    api.post("/v1/webhooks", json={"url": "pover://marker1@marker2"})
    assert "marker" not in masked("KeyError: 'marker1', marker2", secrets_of(api.context))


@pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
def test_a_mail_is_plain_text_with_the_picture_and_a_refusal_names_its_cause(tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate(tmp_path))
    with MailServer(tls) as server, MailServer() as plain:

        def address(scheme="mailtos", password=server.PASSWORD, port=server.port, more="&verify=no"):
            return f"{scheme}://ann:{quote(password, safe='')}@mail.example:{port}?smtp=127.0.0.1&to=b@c.example{more}"

        assert notify(address(), AWKWARD) is None
        for wrong, cause in (
            (address(password="marker"), "refused the login"),
            (address(more=""), "certificate is not trusted"),
            (address(port=plain.port), "does not offer the TLS"),
            (address(port=free_port()), "nothing listens"),
            (f"mailto://127.0.0.1:{server.port}?from=a@c.example", "answered 530"),
        ):
            assert cause in notify(wrong).error
    (mail,), sentence = server.mails, f"{AWKWARD} was at Door at 23:05 UTC on Thursday 31 December."
    assert [part.get_content_type() for part in mail.walk()] == ["multipart/mixed", "text/plain", "image/jpeg"]
    assert (as_read(mail["Subject"]), as_read(mail.get_body().get_content())) == (f"{AWKWARD} was at Door", sentence)
    assert (mail["To"], next(mail.iter_attachments()).get_content()) == ("b@c.example", JPEG)


ESCAPED = r"@everyone &lt;b&gt;x&lt;/b&gt; &lt;!here&gt; *[a](b)* \n"


@pytest.mark.parametrize(
    ("url", "text", "has_picture", "may_mention"),
    [
        ("tgram://123456789:token/1", ESCAPED, True, True),
        ("slack://xoxb-1-token/#door", ESCAPED, True, True),
        ("slack://T1/B1/token", ESCAPED, False, True),
        ("discord://1/token?thread=5", r"@everyone \<b\>x\</b\> \<!here\> \*\[a\]\(b\)\* \\n", True, True),
        ("pover://user@token", AWKWARD, True, False),
        ("gotify://127.0.0.1:{}/token", AWKWARD, False, False),
        ("signal://127.0.0.1:{}/+4712345678", AWKWARD, True, False),
        ("matrix://token@127.0.0.1:{}/#door", AWKWARD, True, True),
    ],
)
def test_a_name_stays_text_in_every_chat(chats, url, text, has_picture, may_mention):
    assert notify(url.format(chats.port), AWKWARD) is None
    sent = b"".join(body for *_, body in chats.requests)
    # It is in a form as it is, or in a string of JSON.
    strings = re.findall(r'"(?:[^"\\\r\n]|\\["\\/nru])*"', form := sent.decode(errors="replace"))
    texts = [each for each in (*map(json.loads, strings), *form.split("\r\n")) if "everyone" in each]
    assert any(as_read(each).startswith(text) and "was at Door at 23:05 UTC" in each for each in texts), texts
    assert ("@everyone" in form, JPEG in sent or b64encode(JPEG) in sent) == (not may_mention, has_picture)
    assert not re.search(r'"mrkdwn": true|name="html"|markdown|styled|formatted_body|github', form)


def test_matrix_gets_picture_and_text_of_each_alert_on_one_login_and_is_asked_to_make_nothing(chats):
    for login in ("token", "ann:password", "ann:password"):
        assert notify(f"matrix://{login}@127.0.0.1:{chats.port}/#door") is None
    assert [message["msgtype"] for message in chats.room.values()] == ["m.image", "m.text"] * 3
    assert sum(path.endswith("/login") for path, *_ in chats.requests) == 1
    assert notify(f"matrix://token@127.0.0.1:{chats.port}/!bare") is None
    assert any(unquote(path).endswith("/join/!bare") for path, *_ in chats.requests)
    assert "404" in notify(f"matrix://token@127.0.0.1:{chats.port}/#nowhere").error
    chats.status = 403
    assert "403" in notify(f"matrix://bo:wrong@127.0.0.1:{chats.port}/#door").error
    assert not any(re.search("register|createRoom", unquote(path)) for path, *_ in chats.requests)


@pytest.mark.parametrize(
    ("status", "error", "pause"),
    [
        (401, "It answered 401. It refuses the token or the login in the address.", 0),
        (302, "It answered 302.", 0),
        (400, "It answered 400.", 0),
        (429, "It answered 429.", 10),
    ],
)
def test_a_refusal_is_told_in_our_own_words_and_the_outbox_does_the_waiting(chats, caplog, status, error, pause):
    caplog.set_level(logging.DEBUG)
    chats.status = status
    for url in ("discord://1/marker", f"ntfy://127.0.0.1:{chats.port}/marker"):
        failure = notify(url)
        assert (failure.error, failure.pause, failure.has_arrived, failure.is_final) == (error, pause, False, False)
    assert sum(path == "/" for path, *_ in chats.requests) == (status == 400)  # ntfy's text without the picture.
    assert "marker" not in caplog.text
    assert "/elsewhere" not in [path for path, *_ in chats.requests]


def test_a_server_that_is_not_what_the_address_says_is_explained(chats):
    assert "take the s off" in notify(f"ntfys://127.0.0.1:{chats.port}/marker").error
    assert "nothing listens" in notify(f"ntfy://127.0.0.1:{free_port()}/marker").error
    assert "did not take the message" in notify(f"ntfy://127.0.0.1:{chats.port}/marker?tags=李雷").error
