"""The lab's one error."""


class LabError(Exception):
    """Shown without a traceback, so it gives the cause and the next step."""
