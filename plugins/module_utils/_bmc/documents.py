"""Read Redfish documents, in which any field may be null or absent."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]


def dig(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def link(document: Any, *keys: str) -> str | None:
    """The URI under these keys. Of a list of links, the first."""
    target = dig(document, *keys)
    uri = dig(target[0] if isinstance(target, list) and target else target, "@odata.id")
    return uri if isinstance(uri, str) else None


def text(document: Any, *keys: str) -> str | None:
    """Firmware pads some values with spaces."""
    value = dig(document, *keys)
    return None if value is None else str(value).strip() or None


def last_segment(uri: str) -> str:
    return uri.rstrip("/").rpartition("/")[2]


def health(document: Json) -> str:
    """ok, warning, critical, or unknown where the BMC does not say."""
    return (text(document, "Status", "HealthRollup") or text(document, "Status", "Health") or "unknown").lower()
