"""Rehearsals at full size, on simulated hardware."""

import sys
from pathlib import Path

# The simulated fleet imports the collection by its installed name.
sys.path.append(str(Path(__file__).resolve().parents[1] / "collections"))
