"""The profile and the site's rules for the out-of-band checks. A node drops these, so they are checked here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._core.errors import FleetError, did_you_mean
from ...module_utils._core.profiles import resolve_profile
from ...module_utils._node.health.check import UNREADABLE
from ...module_utils._node.health.engine import COULD_NOT_RUN
from ...module_utils._node.health.settings import Settings, matches, read_all_settings
from .catalog import CHECKS

RULES = ("skip_checks", "thresholds", "overrides", "silences")
_BY_NAME = {check.name: check for check in CHECKS}


class Rulebook:
    """A fleet has few different settings, and reading them anew for each host would take seconds."""

    def __init__(self, skip_checks: Sequence[str] = ()) -> None:
        for name in skip_checks:
            if name not in _BY_NAME:
                raise FleetError(f"skip_checks: there is no check {name}.{did_you_mean(name, _BY_NAME)}")
        self._skip_checks = skip_checks
        self._read: dict[str, Settings] = {}

    def settings(self, profile: str | None, site_profiles: Any, rules: Mapping[str, Any]) -> Settings:
        key = repr((profile, site_profiles, rules))
        if key not in self._read:
            expected = resolve_profile(profile, site_profiles).to_dict()
            try:
                settings = read_all_settings({**rules, "profile": expected})
                _refuse_idle_rules(settings)
            except FleetError as error:
                raise FleetError(f"health_{error}") from None
            settings.skip_checks.extend(self._skip_checks)
            self._read[key] = settings
        return self._read[key]


def _refuse_idle_rules(settings: Settings) -> None:
    for check in CHECKS:
        for name in settings.thresholds.get(check.name, {}).keys() - check.thresholds.keys():
            known = ", ".join(check.thresholds) or "none"
            raise FleetError(f"thresholds: {check.name} has no threshold {name}. It has {known}.")
        codes = [symptom.code for symptom in (*check.finds, UNREADABLE, COULD_NOT_RUN)]
        for place, rules in (("overrides", settings.overrides), ("silences", settings.silences)):
            for pattern in (rule.code for rule in rules if rule.check == check.name and rule.code):
                if not any(matches(code, pattern) for code in codes):
                    raise FleetError(f"{place}: {check.name} has no code '{pattern}'.{did_you_mean(pattern, codes)}")
