"""The manager's port and standing, from the real tools and the real OpenSM."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.connection import DIAGS, Connection
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.manager import arrival, surroundings
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.manager.roots import choose_roots
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.manager_log import log_size
from lab.fabric import faults
from lab.fabric.wiring import CORE
from tests.support.fabric_lab import fabric_lab

CONNECTION = Connection(DIAGS, 120)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with fabric_lab(tmp_path_factory.mktemp("manager")) as lab:
        yield lab


def ibstat(*ports):
    return "".join(
        f"CA 'mlx5_{number}'\n\tPort 1:\n\t\tState: Initializing\n\t\tPhysical state: {state}\n\t\tRate: 400\n"
        f"\t\tPort GUID: 0x{number:016x}\n\t\tLink layer: {layer}\n"
        for number, (state, layer) in enumerate(ports)
    )


def test_the_one_port_with_an_infiniband_link_is_chosen_and_two_need_a_name():
    ports = [("LinkUp", "Ethernet"), ("Polling", "InfiniBand"), ("LinkUp", "InfiniBand")]
    assert surroundings.choose_port(ibstat(*ports), None) == ("mlx5_2", "0x0000000000000002", False)
    assert surroundings.choose_port(ibstat(*ports).replace("Initializing", "Active"), None).is_active
    assert surroundings.choose_port(ibstat(*ports, ports[2]), "mlx5_3").adapter == "mlx5_3"
    for listing, adapter, words in (
        (ibstat(*ports, ports[2]), None, "mlx5_2, mlx5_3 have InfiniBand links"),
        (ibstat(*ports), "mlx5_1", "These have: mlx5_2"),
        ("", None, "Check the cable"),
    ):
        with pytest.raises(FleetError, match=words):
            surroundings.choose_port(listing, adapter)


@pytest.mark.parametrize("name", ["ibstat.47.0.h100.all.active.2", "ibstat.47.0.h100.some.down.0"])
def test_a_real_hosts_eight_links_are_found(captures, name):
    with pytest.raises(FleetError, match=r"^(mlx5_\d+, ){7}mlx5_\d+ have"):
        surroundings.choose_port((captures / "fabric/ibstat" / name).read_text(), None)


def test_a_master_is_a_stranger_unless_its_description_names_a_peer(lab):
    fabric, master = surroundings.discover_without_manager(CONNECTION), surroundings.find_master(CONNECTION)
    switch, unseen = fabric.switches[0], "0x0000000000000001"
    assert surroundings.name_if_stranger(fabric, master, ["head02", "HEAD01.example.org"]) is None
    assert surroundings.name_if_stranger(fabric, master, ["head02", ""]) == "head01 mlx5_0"
    assert surroundings.name_if_stranger(fabric, switch.guid, [switch.name, ""]) == switch.name
    assert surroundings.name_if_stranger(fabric, unseen, ["head01"]) == unseen


def test_a_mute_switch_leaves_the_roots_in_doubt(lab):
    faults.plant(lab, "mute-switch")
    roots = choose_roots(surroundings.discover_without_manager(CONNECTION), frozenset())
    faults.clear(lab, "mute-switch")
    assert (roots.guids, "partial" in roots.doubt) == (frozenset(), True)


def test_without_a_manager_the_roots_are_found_and_the_wait_runs_out(lab):
    lab.stop_manager()
    port = surroundings.find_port(CONNECTION)
    roots = choose_roots(surroundings.discover_without_manager(CONNECTION), frozenset())
    assert roots.guids == {f"0x{core.guid:016x}" for core in lab.wiring.switches(CORE)}
    assert arrival.read_standing(CONNECTION, port.guid, lab.manager_log).state == arrival.ABSENT
    with pytest.raises(FleetError, match="neither routed the fabric nor stood by"):
        arrival.await_standing(CONNECTION, port.guid, lab.manager_log, since=0, seconds=0)


def test_a_fall_back_is_read_with_its_reason(lab):
    lab.unlink("leaf01:5")
    since = log_size(lab.manager_log)
    lab.start_manager(roots=False)
    port = surroundings.find_port(CONNECTION)
    standing = arrival.await_standing(CONNECTION, port.guid, lab.manager_log, since, seconds=120)
    assert (standing.state, standing.routing, standing.reason[:6]) == ("master", "minhop", "ERR AB")
