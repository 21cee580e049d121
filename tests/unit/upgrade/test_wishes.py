from unittest.mock import Mock

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.draft import Draft
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.upgrades import batches
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._upgrade.settings import read_upgrade_settings
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._upgrade.versions import Standing, of_firmware


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"upgrade_what": None}, "Say what to upgrade"),
        ({"upgrade_what": "drivers"}, "upgrade_what"),
        ({"upgrade_batchsize": 2}, "Did you mean upgrade_batch_size"),
        ({"upgrade_batch_size": "0"}, "at least 1"),
        ({"upgrade_drain_timeout": "1h"}, "upgrade_drain_timeout"),
        ({"upgrade_give_up": "gpu1,gpu9"}, "gpu9, which is not in gpu_nodes"),
    ],
)
def test_a_mistaken_setting_is_refused(variables, message):
    with pytest.raises(FleetError, match=message):
        read_upgrade_settings({"upgrade_what": "driver", "upgrade_packages": True, **variables}, ["gpu1"])


def test_each_model_has_its_own_canary_and_an_idle_one_is_preferred(fleet):
    fleet.run()
    fleet.scheduler.set("gpu1", jobs=("7",))
    draft = Draft(fleet.books, fleet.scheduler.nodes(), fleet.settings, 8, fleet.now)
    hosts = [batches.Candidate(name, "firmware", each.rack, each.rack) for name, each in fleet.machines.items()]

    planned = [" ".join(each.name for each in batch) for batch in batches.all_batches(draft, hosts, 2)]

    assert planned == ["gpu2", "gpu5", "gpu1 gpu3", "gpu4", "gpu6 gpu7", "gpu8"]


def test_a_plan_finds_the_place_of_each_host_only_once(fleet, monkeypatch):
    fleet.run()
    draft = Draft(fleet.books, fleet.scheduler.nodes(), fleet.settings, 8, fleet.now)
    hosts = [batches.Candidate(name, "firmware", None, each.rack) for name, each in fleet.machines.items()]
    monkeypatch.setattr(batches, "_place", place := Mock(wraps=batches._place))

    assert len(batches.all_batches(draft, hosts, 1)) == place.call_count == len(hosts)


def test_firmware_is_current_only_if_all_that_was_asked_says_so():
    asked = {"hosts": {"gpu1": {}}}
    pending = {**asked, "pending_hosts": {"gpu1": ["firmware bios 1 to 2 (held back)"]}}

    assert of_firmware("gpu1", {}, {"skipped": True}) is None
    assert of_firmware("gpu1", asked, {"to_burn": []}) == Standing()
    assert of_firmware("gpu1", pending, {"to_burn": ["MT 3"]}).change == "firmware bios 1 to 2, firmware MT 3"
    assert of_firmware("gpu1", asked, {"to_burn": [], "reboot_required": True}).change
    assert of_firmware("gpu1", {"failed_hosts": {"gpu1": "No route."}}, {"to_burn": []}).doubt
    assert of_firmware("gpu1", {"pending_hosts": {"gpu1": ["firmware bmc 1 to 2 (no image)"]}}, {}).doubt
    assert of_firmware("gpu1", asked, {"failed": True, "msg": "No flint."}).doubt
