"""What runs in a capture process. Its parent talks to it over standard input and output, and ends it by hanging up."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress

from facelearn.service.app.running import prepare_service, run_until_stopped
from facelearn.service.bus.pipes import ChildBus, letters
from facelearn.service.errors import Refusal, Unavailable

log = logging.getLogger("facelearn.capture")

PULSE_EVERY = 2.0
STOP_SECONDS = 3.0
"""The time allowed for a clean stop, after which the process ends whatever it is doing."""


def main() -> None:
    # A terminal or systemd signals the parent too, which stops its children once it has finished its requests.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
    # Pipes of its own, so that nothing which a library prints or reads gets between the letters.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if (first := next(letters(incoming), None)) is None:
        return
    id, settings, share = first
    prepare_service(settings, share)
    bus, stopping = ChildBus(incoming, outgoing), threading.Event()
    threading.Thread(target=_pulse, args=(bus,), name="pulse", daemon=True).start()
    from facelearn.service.app.supervisor import Supervisor

    # Only now: on Windows, loading NumPy can hang while another thread reads a pipe.
    threading.Thread(target=_follow_parent, args=(bus, stopping), name="parent", daemon=True).start()
    try:
        with Supervisor(settings, ["capture"], adopted=(id, bus)) as supervisor:
            run_until_stopped(supervisor, stopping)
            bus.hurry()
    except Refusal as refusal:
        log.error("A capture process cannot go on. %s", refusal.detail)
        sys.exit(1)
    os._exit(0)  # A camera's reader may still wait in FFmpeg, which crashes if Python shuts down under it.


def _follow_parent(bus: ChildBus, stopping: threading.Event) -> None:
    """Takes in the parent's messages, and stops this process once the pipe from the parent has closed.

    The system closes the pipe however the parent ends, even by `kill -9`.
    """
    try:
        bus.listen()
    finally:
        stopping.set()
        threading.Timer(STOP_SECONDS, os._exit, [1]).start()


def _pulse(bus: ChildBus) -> None:
    with suppress(Unavailable):
        while True:
            bus.pulse()
            time.sleep(PULSE_EVERY)


if __name__ == "__main__":
    main()
