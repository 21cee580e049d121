"""The templates of the mirrors' files."""

from __future__ import annotations

from pathlib import Path

from .._fleet.component_files import Templates

_TEMPLATES = Templates(Path(__file__).with_name("templates"))
render, unit_files = _TEMPLATES.render, _TEMPLATES.unit_files
