from contextlib import ExitStack, closing

import pytest

from facelearn.service.api.http.unknown_parameters import HEADER
from tests.support.browsing import PATIENCE, Tab
from tests.support.pictures import frames, saved
from tests.support.running import KEY
from tests.support.streams import HttpCamera, program

FLAGS = (
    "--no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --use-fake-device-for-media-stream --use-fake-ui-for-media-stream "
    "--force-prefers-reduced-motion"
)
FIREFOX_PREFERENCES = {
    "ui.prefersReducedMotion": 1,
    "network.dns.disabled": True,  # Or it would reach for its makers' hosts.
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
}
PREFERENCES = {"locale": "en-US", "timezone_id": "Asia/Tokyo", "has_touch": True}
ALWAYS_IN_FIREFOX = {"test_page_everywhere.py", "test_page_forms.py"}
"""These rest most on the browser. The others run there only with --firefox, since that takes some minutes."""


def chromium(driver, folder):
    """Its webcam shows Eileen Collins."""
    webcam = folder / "webcam.mjpeg"
    webcam.write_bytes(b"".join(saved(frame) for frame in frames("collins")))
    flags = [*FLAGS.split(), f"--use-file-for-fake-video-capture={webcam}"]
    return driver.chromium.launch(executable_path=program("chromium"), args=flags)


def firefox(driver, folder):
    """Mozilla's ordinary build, driven over WebDriver BiDi. Its webcam shows only colours."""
    options = {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX_PREFERENCES, "downloads_path": folder}
    return driver.firefox.launch(executable_path=program("firefox-esr"), **options)


def pytest_generate_tests(metafunc):
    if "browser" not in metafunc.fixturenames:
        return
    if only := metafunc.definition.get_closest_marker("only_in"):
        browsers = [each for each in (chromium, firefox) if each.__name__ == only.args[0]]
    elif metafunc.config.getoption("--firefox") or metafunc.definition.path.name in ALWAYS_IN_FIREFOX:
        browsers = [chromium, firefox]
    else:
        browsers = [chromium]
    metafunc.parametrize("browser", browsers, indirect=True, scope="module")


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("browser")


@pytest.fixture(scope="module")
def browser(request, downloads):
    """It ends with the module, and so does Playwright's event loop."""
    from playwright.sync_api import expect, sync_playwright  # The quick tests do not install it.

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as driver, closing(request.param(driver, downloads)) as browser:
        yield browser


@pytest.fixture(scope="module")
def window(browser):
    """A new window costs Chromium a second, so the tests share one, and a blank tab keeps it open."""
    context = browser.new_context(**PREFERENCES)
    context.new_page()
    return context


@pytest.fixture
def visit(browser, window, downloads, start):
    """Opens the page, by the printed link if there is a key. Any complaint of the browser's then fails the test.

    So does a query parameter that the service does not know. With options it opens a window of its own. It takes
    `start` so that the tabs close before the service does.
    """
    tabs, replies = [], []
    with ExitStack() as opened:

        def visit(api, view=None, *, key=KEY, **options):
            context = (
                opened.enter_context(closing(browser.new_context(**PREFERENCES, **options))) if options else window
            )
            context.clear_cookies()
            page = opened.enter_context(closing(context.new_page()))
            tabs.append(tab := Tab(page, str(api.base_url).rstrip("/"), downloads))
            tab.page.on("response", lambda reply: replies.append((reply.url, reply.headers)))
            tab.page.goto(f"{tab.origin}/#key={key}" if key else tab.origin)
            if view:
                tab.go(view)
            return tab

        yield visit
    for tab in tabs:
        assert tab.complaints() == []
    assert [url for url, headers in replies if HEADER.lower() in headers] == []


@pytest.fixture
def api(start):
    return start(fps=5)


@pytest.fixture
def camera():
    with HttpCamera(frames("hopper")) as camera:
        yield camera
