from dataclasses import asdict

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Work
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.settings import (
    VARIABLES,
    Settings,
    read_settings,
)
from tests.support.playbooks import PROJECT


def test_nothing_is_switched_on_by_default():
    settings = read_settings({"health_fresh": True, "heal_timer_interval": "2min", "heal_drain": None})

    assert settings == Settings()
    switches = {name: value for name, value in asdict(settings).items() if isinstance(value, bool)}
    assert switches == dict.fromkeys(("drain", "requeue", "reboot", "isolate", "tickets", "verify"), False)


def test_values_may_be_text_as_from_the_command_line():
    given = {"heal_drain": "true", "heal_reboot": "no", "heal_fixes": "reboot,fix_config", "heal_fix_timeout": "90"}

    assert read_settings({**given, "heal_max_out": 3}) == Settings(
        drain=True, fixes=(Work.FIX_CONFIG, Work.REBOOT), fix_timeout=90, max_out="3"
    )


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("heal_drian", True, "Did you mean heal_drain"),
        ("heal_drain", "maybe", "true or false"),
        ("heal_fixes", ["resume"], "one of fix_config"),
        ("heal_max_out", "0", "a number of hosts"),
        ("heal_max_out", "120%", "a number of hosts"),
        ("heal_max_out", 0.05, "such as 5%"),
        ("heal_max_per_hour", 0, "at least 1"),
        ("heal_incident_size", 2.5, "a whole number"),
        ("heal_fix_timeout", "30m", "a number"),
        ("heal_fix_timeout", 30, "at least 60, not 30. It is in seconds"),
    ],
)
def test_a_mistake_is_refused_by_name(variable, value, message):
    with pytest.raises(FleetError, match=f"{variable}.*{message}"):
        read_settings({variable: value})


def test_the_manual_lists_every_setting():
    manual = (PROJECT / "docs/repair-policy.md").read_text()

    assert [variable for variable in VARIABLES if f"`{variable}`" not in manual] == []
