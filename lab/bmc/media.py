from .service import Service


class Media(Service):
    """Virtual media."""
