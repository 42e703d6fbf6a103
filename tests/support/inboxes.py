"""Where alerts for people arrive, on loopback: a real ntfy server, a real mail server, and stand-ins for the rest."""

import email
import email.policy
import json
import subprocess

import httpx
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.running import NO_TLS
from tests.support.stand_ins import StandIn
from tests.support.streams import free_port, program
from tests.support.waiting import until


class Ntfy:
    def __init__(self, folder, *, attachments=True):
        self.port, self._config = free_port(), folder / "ntfy.yml"
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"listen-http": f"127.0.0.1:{self.port}", "base-url": self.url, "web-root": "disable"}
        settings["visitor-request-limit-burst"] = 100_000
        if attachments:
            settings["attachment-cache-dir"] = str(folder / "attachments")
        self._config.write_text(json.dumps(settings))

    def address(self, topic):
        return f"ntfy://127.0.0.1:{self.port}/{topic}"

    def messages(self, topic):
        return [json.loads(line) for line in self._get(f"{self.url}/{topic}/json?poll=1").text.splitlines()]

    def picture_in(self, message):
        assert message["attachment"]["type"] == "image/jpeg"
        return self._get(message["attachment"]["url"]).content

    def _get(self, url):
        return httpx.get(url, trust_env=False, verify=NO_TLS).raise_for_status()

    def _answers(self):
        try:
            return self._get(f"{self.url}/v1/health")
        except httpx.TransportError:
            return None

    def __enter__(self):
        self._process = subprocess.Popen([program("ntfy"), "serve", "-c", self._config], stderr=subprocess.DEVNULL)
        until(self._answers)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


class MailServer:
    """With a TLS context it wants STARTTLS, and the login ann and PASSWORD."""

    PASSWORD = "marker@:/x"

    def __init__(self, tls=None):
        self.port, self.mails = free_port(), []
        secure = {"tls_context": tls, "require_starttls": True, "auth_required": True, "authenticator": self._check}
        self._server = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", **(secure if tls else {}))

    def _check(self, _server, _session, _envelope, _mechanism, given):
        return AuthResult(success=(given.login, given.password.decode()) == (b"ann", self.PASSWORD), handled=False)

    async def handle_DATA(self, _server, _session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()


class Chats(StandIn):
    """Answers as Telegram, Slack, Discord, Pushover, Gotify, Signal's bridge and a Matrix server do."""

    def __init__(self):
        super().__init__()
        self.status, self.room = 200, {}
        """By transaction id, since Matrix drops a repeat."""
        self._server.RequestHandlerClass.do_PUT = self._server.RequestHandlerClass.do_POST

    def take_the_place_of_the_public_ones(self, monkeypatch):
        for name, url in {
            "telegram.NotifyTelegram.notify_url": f"{self.url}/bot",
            "discord.NotifyDiscord.notify_url": f"{self.url}/discord",
            "pushover.NotifyPushover.notify_url": f"{self.url}/pushover",
            "slack.NotifySlack.webhook_url": f"{self.url}/slack-hook",
            "slack.NotifySlack.api_url": f"{self.url}/slack/{{}}",
        }.items():
            monkeypatch.setattr(f"apprise.plugins.{name}", url)

    def answer(self, path, headers, body):
        if self.status != 200:
            return self.status, b"{}", {"Location": f"{self.url}/elsewhere", "Retry-After": "600"}
        if path.startswith("/slack-hook"):
            return 200, b"ok", {}
        if "/join/" in path and "nowhere" in path:
            return 404, b'{"errcode": "M_NOT_FOUND"}', {}
        if "/send/" in path:
            self.room.setdefault(path, json.loads(body))
        slack = {"ok": True, "channel": "C1", "file_id": "F1", "upload_url": f"{self.url}/upload", "files": [{}]}
        matrix = {"user_id": "@a:home", "room_id": "!r:home", "content_uri": "mxc://home/1", "access_token": "session"}
        return 200, json.dumps(slack | matrix).encode(), {}
