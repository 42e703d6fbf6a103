"""A tab that shows the page, and what the page's tests share."""

import re
from pathlib import Path

from sqlalchemy import insert

from facelearn.pipeline.faces import Box
from facelearn.service.store import people, schema
from tests.support.pictures import portrait
from tests.support.waiting import until

PATIENCE = 60_000
PHONE = {"width": 360, "height": 740}
NAMES = ["Zoë", "李雷", "O'Neil-Smith", "A/B #1", "unknown", "=1+1", "<b>x</b>"]
FLEETING = re.compile(r"/preview\?|/(recognitions|samples|people)/[\w-]+/(image|scene)")
"""What may be refused at any time: a busy camera's picture, and a crop that has just gone."""
HOLD = """(path) => {
    const [send, { promise, resolve }] = [fetch, Promise.withResolvers()];
    window.release = resolve;
    window.fetch = async (url, options) => (url === `v1/${path}` && (await promise), send(url, options));
}"""


def expect(*arguments):
    """Playwright's. A run that leaves the page's tests out still collects them, and has not installed it."""
    from playwright import sync_api

    return sync_api.expect(*arguments)


class Tab:
    def __init__(self, page, origin, downloads):
        self.page, self.origin, self._downloads = page, origin, downloads
        self.requests, self._errors, self._expected = [], [], []
        self.saved_as = None
        self.is_firefox = page.context.browser.browser_type.name == "firefox"
        self.dialog = page.get_by_role("dialog")
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self._errors.append(f"{error}\n{error.stack}"))
        page.on("console", self._note)

    def expect_refusals(self, *statuses):
        """Chromium logs every reply with an error status, even one that the page handles."""
        self._expected += [f"the server responded with a status of {status}" for status in statuses]

    def complaints(self):
        """Script errors, violations of the content security policy, and requests to any other origin."""
        errors = [error for error in self._errors if not any(text in error for text in self._expected)]
        return errors + [url for url in self.requests if not url.removeprefix("blob:").startswith(f"{self.origin}/")]

    def go(self, view):
        """A section, or one of its views, as "History/Search"."""
        section, _, view = view.partition("/")
        self.page.get_by_role("navigation", name="Views").get_by_role("link", name=section).click()
        if view:
            self.page.get_by_role("navigation", name=section).get_by_role("link", name=view).click()
        view = view or section
        expect(self.page.locator("h1")).to_have_text(view)

    def open_person(self, name):
        self.go("People")
        self.page.locator(".person").filter(has=self.page.get_by_text(name, exact=True)).click()
        expect(self.page.locator("h1")).to_have_text(name)

    def button(self, name):
        """The first, in the dialog if one is open."""
        return self._scope().get_by_role("button", name=name, exact=True).first

    def field(self, label):
        return self._scope().get_by_label(label, exact=True)

    def press(self, name):
        self.button(name).click()

    def pick(self, name, label=None):
        """In a picker of people."""
        if label:
            self.field(label).fill(name)
        self.dialog.get_by_role("radio", name=name, exact=True).check()

    def downloaded(self, name):
        """Presses a button, and returns the file that it saves. `saved_as` is then the name that the user gets."""
        if self.is_firefox:
            return self._saved_by_firefox(name)
        with self.page.expect_download() as download:
            self.press(name)
        self.saved_as = download.value.suggested_filename
        return download.value.path()

    def expect_outage(self):
        self._expected.append("net::ERR_")

    def hold(self, path):
        """Keeps the page's requests for this path waiting, until `release`."""
        self.page.evaluate(HOLD, path)

    def release(self):
        self.page.evaluate("release()")

    def confirm(self, name):
        self.dialog.get_by_role("button", name=name, exact=True).click()
        expect(self.dialog).to_have_count(0)

    def choose_files(self, files):
        given = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files]
        self.field("Photos and clips").set_input_files(given)

    def until(self, condition):
        """Playwright delivers the page's events only during a call of its own."""
        return until(lambda: self.page.evaluate("true") and condition())

    def overflow(self):
        """By how many pixels the page or a dialog is wider than its place."""
        boxes = "[document.documentElement, ...document.querySelectorAll('dialog')]"
        return self.page.evaluate(f"Math.max(...{boxes}.map((box) => box.scrollWidth - box.clientWidth))")

    def out_of_reach(self):
        """The texts and controls that lie beside the screen, and the controls that no scrolling uncovers."""
        return self._scope().evaluate(Path(__file__).with_name("out_of_reach.js").read_text())

    def violations(self):
        """What axe-core finds against accessibility."""
        from axe_playwright_python.sync_playwright import Axe

        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(Axe().axe_script)
        options = {"resultTypes": ["violations"], "preload": False}
        found = self.page.evaluate("async (options) => (await axe.run(options)).violations", options)
        return [f"{rule['id']}: {node['html'][:120]}" for rule in found for node in rule["nodes"]]

    def _saved_by_firefox(self, name):
        """It does not tell the driver of a file that a script made. The file is empty until it is whole."""
        for earlier in self._downloads.glob("*.*"):
            earlier.unlink()
        self.press(name)
        (file,) = self.until(lambda: [each for each in self._downloads.glob("*.[cz][si][vp]") if each.stat().st_size])
        self.saved_as = file.name
        return file

    def _note(self, message):
        is_fleeting = "responded with a status" in message.text and FLEETING.search(message.location["url"])
        if message.type == "error" and not is_fleeting:
            self._errors.append(message.text)

    def _scope(self):
        return self.page.locator("dialog[open], body:not(:has(dialog[open]))").last


def add_recognition(api, id, time, *, name=None, camera="gone", has_crop=True):
    with api.context.database.write() as connection:
        label = name and (people.label_of(connection, name) or people.add(connection, name))
        row = {"id": id, "camera_id": camera, "label": label, "score": 0.9 if name else 0.1, "confirmed": False}
        row["reason"] = None if name else "stranger"
        times = {"first_seen": time, "last_seen": time + 10, "ended": True}
        connection.execute(insert(schema.recognitions), {**row, **times, "crop_bytes": 0})
        if has_crop:
            crop = {"quality": 1, "box": Box(0, 0, 1, 1), "jpeg": portrait("hopper")}
            connection.execute(insert(schema.crops), {"recognition_id": id, "track_id": id, **crop})


def samples_by_name(api):
    return {person["name"]: person["samples"] for person in api.items("/v1/people")}
