"""The rehearsal's own judge: it must be able to fail."""

import pytest

from lab.fabric import lab as fabric_lab
from lab.fabric.wiring import Spec, Wiring
from lab.light import cluster as light_lab
from rehearsal.bringup import faults, plantings
from rehearsal.bringup.comparison import Accusation, causes_of, compare
from rehearsal.bringup.faults import Kind, Moment
from rehearsal.bringup.plantings import Planting
from rehearsal.bringup.witness import Witness

XID = Planting(Kind("xid-79", Moment.SERVICE, "xid: Xid 79", symptoms=("gpu_count: missing",)), "gpu001")
DECOY = Planting(Kind("xid-13", Moment.SERVICE, None), "gpu002")
FOUND = Accusation("xid: Xid 79", ("gpu001",))


@pytest.mark.parametrize(
    ("found", "missed", "unfounded"),
    [
        ([FOUND], 0, 0),
        ([FOUND, Accusation("gpu_count: missing", ("gpu001",))], 0, 0),
        ([], 1, 0),
        ([Accusation("gpu_count: missing", ("gpu001",))], 1, 0),
        ([Accusation("xid: Xid 79", ("gpu003",))], 1, 1),
        ([Accusation("xid: Xid 79", ("gpu001", "gpu003"))], 1, 1),
        ([FOUND, Accusation("drive_smart: spare exhausted", ("gpu001",))], 0, 1),
        ([FOUND, Accusation("xid: Xid 13", ("gpu002",))], 0, 1),
        ([FOUND, Accusation("fabric: unread", ())], 0, 1),
    ],
)
def test_a_fault_needs_its_own_cause_and_nothing_sound_may_be_accused(found, missed, unfounded):
    comparison = compare("Health", causes_of([XID, DECOY]), found)

    assert (comparison.planted, len(comparison.missed), len(comparison.unfounded)) == (1, missed, unfounded)


def test_a_swap_is_found_only_when_both_cables_are_named_and_apart_from_other_faults():
    planted = plantings.draw(Wiring(Spec(20, 8)), bad_servers=4, bad_links=8, seed=1)
    swap, other = [each for each in planted if len(each.cables) == 2]

    def outcome(*named):
        found = [Accusation(swap.kind.cause, tuple(subjects)) for subjects in named]
        comparison = compare("Cabling", causes_of([swap, other]), found)
        return len(comparison.missed), len(comparison.unfounded)

    assert outcome(swap.subjects, other.subjects) == (0, 0)
    assert outcome(swap.subjects[:2], other.subjects) == (1, 0)
    assert outcome(swap.subjects + other.subjects) == (2, 1)


def test_the_witness_sees_every_fix_whether_it_helped_and_every_link_that_is_out(tmp_path):
    with light_lab.running(tmp_path, 4) as cluster, fabric_lab.running(tmp_path) as fabric:
        cluster.reboot("gpu004")
        cluster.plant("xid-79", "gpu001")
        cluster.plant("pcie-gpu-narrow", "gpu002")
        witness = Witness(cluster, fabric, cluster.names)
        assert witness.deeds() == []

        cluster.reboot("gpu001")
        cluster.reboot("gpu002")
        cluster.power_cycle("gpu003")
        uplink = fabric.wiring.uplinks("leaf01")[0]
        fabric.disable(uplink)

        assert witness.deeds() == [
            Accusation("healed by reboot", ("gpu001",)),
            Accusation("not healed by reboot", ("gpu002",)),
            Accusation("healed by power cycle", ("gpu003",)),
            Accusation(faults.ISOLATED, (str(uplink), str(fabric.peer(uplink)))),
        ]


def test_the_reference_site_gets_every_kind_of_fault_and_no_subject_gets_two():
    planted = plantings.draw(Wiring(Spec(511, 8)), bad_servers=51, bad_links=100, seed=1)

    real = [each for each in planted if each.kind.cause]
    assert (sum(bool(each.host) for each in real), sum(bool(each.cables) for each in real)) == (51, 100)
    assert {each.kind for each in real} == {*faults.OF_SERVERS, *faults.OF_LINKS, faults.WORN_CABLE}
    subjects = [subject for each in planted for subject in each.subjects]
    assert len(subjects) == len(set(subjects))
