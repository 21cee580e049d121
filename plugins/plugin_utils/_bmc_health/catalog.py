"""Every out-of-band check. Those that look at one part come first, so that faults and events can fold into them."""

from __future__ import annotations

from .census import CENSUS
from .cooling import FANS, TEMPERATURES
from .faults import EVENTS, FAULTS
from .memory_and_drives import DRIVES, MEMORY
from .power import SUPPLIES

CHECKS = (SUPPLIES, FANS, TEMPERATURES, MEMORY, DRIVES, CENSUS, FAULTS, EVENTS)
