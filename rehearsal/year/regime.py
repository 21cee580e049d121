"""The two ways to run a fleet have this in common."""

from typing import Protocol


class Regime(Protocol):
    def notice_a_change(self) -> None:
        """Something has happened that the next checks may show."""

    def roll_out_a_bad_driver(self) -> None: ...
