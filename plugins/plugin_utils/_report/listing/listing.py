"""A part for pages that list things: tables, a search box and filters."""

from __future__ import annotations

from pathlib import Path

LISTING = Path(__file__).parent
