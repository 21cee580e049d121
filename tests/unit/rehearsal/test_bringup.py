"""The rehearsal's own judge: it must be able to fail."""

import pytest

from lab.fabric.wiring import Spec, Wiring
from rehearsal.bringup import faults, plantings
from rehearsal.bringup.comparison import Accusation, causes_of, compare
from rehearsal.bringup.faults import Kind, Moment
from rehearsal.bringup.plantings import Planting

XID = Planting(Kind("xid-79", Moment.SERVICE, "xid: Xid 79"), "gpu001")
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
        ([Accusation("xid: Xid 79", ("gpu001", "gpu003"))], 0, 1),
        ([FOUND, Accusation("xid: Xid 13", ("gpu002",))], 0, 1),
        ([FOUND, Accusation("fabric: unread", ())], 0, 1),
    ],
)
def test_a_fault_needs_its_own_cause_and_nothing_sound_may_be_accused(found, missed, unfounded):
    comparison = compare("Health", causes_of([XID, DECOY]), found)

    assert (comparison.planted, len(comparison.missed), len(comparison.unfounded)) == (1, missed, unfounded)


def test_the_reference_site_gets_every_kind_of_fault_and_no_subject_gets_two():
    planted = plantings.draw(Wiring(Spec(511, 8)), bad_servers=51, bad_links=100, seed=1)

    real = [each for each in planted if each.kind.cause]
    assert (sum(bool(each.host) for each in real), sum(bool(each.cables) for each in real)) == (51, 100)
    assert {each.kind for each in real} == {*faults.OF_SERVERS, *faults.OF_LINKS, faults.WORN_CABLE}
    subjects = [subject for each in planted for subject in each.subjects]
    assert len(subjects) == len(set(subjects))
