"""Lengths of time, in seconds and in words."""

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_UNITS_OF_TIME = (("days", DAY), ("h", HOUR), ("min", MINUTE))


def span_in_words(seconds: float) -> str:
    for unit, length in _UNITS_OF_TIME:
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{max(0, seconds):.0f} s"
