from .service import Service


class Clock(Service):
    """The BMC's clock and its time servers."""
