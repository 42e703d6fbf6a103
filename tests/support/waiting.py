import time


def until(condition, timeout=60):
    """The condition's first true value. The timeout only keeps a failure from hanging."""
    began, pause = time.monotonic(), 0.01
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < timeout, f"still {value!r} after {timeout} s"
        time.sleep(pause)
        pause = min(2 * pause, max(0.05, waited / 10), 0.3)  # Asking takes the CPU from what is being waited for.
    return value
