"""Wait on a condition."""

import time


def wait_until(condition, what, timeout=60, interval=0.05):
    """Return the condition's first true value."""
    end = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(interval)
    return value
