"""The lab's firmware images, which say in JSON what they are."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

DEFECTS = {
    "no_boot": "A card that runs it does not come up, and has no adapter in sysfs.",
    "no_link": "A card that runs it brings no link up.",
    "unsigned": "The card takes the whole image, and then rejects it.",
}


@dataclass(frozen=True)
class Image:
    psid: str | None
    """None in an image for transceivers."""
    version: str
    defect: str | None = None


def make_image(psid: str | None, version: str, defect: str | None = None) -> bytes:
    if defect is not None and defect not in DEFECTS:
        raise ValueError(f"An image has no defect {defect}. Known: {', '.join(DEFECTS)}.")
    return f"{json.dumps(asdict(Image(psid, version, defect)))}\n".encode()


def read_image(path: Path) -> Image | None:
    try:
        return Image(**json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        return None
