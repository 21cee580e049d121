import socket

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.watchdog import cut_off_at


def pair():
    ours, theirs = socket.socketpair()
    ours.settimeout(30)
    return ours, theirs


def test_a_near_deadline_is_kept_while_a_far_one_is_watched_and_cuts_only_its_own_connection():
    (patient, patients_server), (hasty, _hastys_server) = pair(), pair()

    with cut_off_at(Deadline(3600), patient):
        with cut_off_at(Deadline(0.05), hasty):
            assert hasty.recv(1) == b""
        patients_server.send(b"x")
        assert patient.recv(1) == b"x"


def test_a_connection_whose_request_has_ended_outlives_that_deadline():
    (kept, kepts_server), (later, _laters_server) = pair(), pair()
    with cut_off_at(Deadline(0.5), kept):
        pass

    with cut_off_at(Deadline(0.6), later):
        assert later.recv(1) == b""

    kepts_server.send(b"x")
    assert kept.recv(1) == b"x"
