"""Killed runs, lost replies and a MAAS that falters."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.client import MaasClient, UnavailableError
from lab.maas import Status
from tests.support.maas import API_KEY
from tests.support.waiting import wait_until

WHOLE_WAY = ["POST", "commission", "allocate", "link_subnet", "deploy"]


class Killed(BaseException):
    pass


class MeddlingClient(MaasClient):
    """`before` and `after` are called with the method and path of every request."""

    def __init__(self, site, before=None, after=None):
        super().__init__(site.url, API_KEY)
        self.before, self.after = before, after

    def read(self, path, **query):
        return self._meddle("GET", path, lambda: MaasClient.read(self, path, **query))

    def write(self, method, path, *arguments):
        return self._meddle(method, path, lambda: MaasClient.write(self, method, path, *arguments))

    def _meddle(self, method, path, send):
        if self.before:
            self.before(method, path)
        answer = send()
        if self.after:
            self.after(method, path)
        return answer


def killer(count):
    seen = itertools.count(1)

    def after(method, path):
        if next(seen) >= count:
            raise Killed

    return after


def test_a_run_killed_after_any_request_finishes_on_the_next_with_one_deployment(make_site):
    interrupted_after = set()
    for count in itertools.count(1):
        site = make_site()
        try:
            site.run(client=MeddlingClient(site, after=killer(count)))
            break
        except Killed:
            interrupted_after.add(len(site.writes()))

        assert site.run().finished["gpu001"].result["status"] == "deployed", count
        assert site.writes() == WHOLE_WAY, count
        assert len(site.server.installations) == 1
    assert interrupted_after == set(range(len(WHOLE_WAY) + 1))


def test_no_write_is_repeated_when_every_reply_is_lost(make_site):
    site = make_site(6)
    site.maas.plant("lost_replies")

    run = site.run(ssh_authorized_keys=["ssh-ed25519 AAAAnew"])

    assert len(run.changed) == 6
    assert sorted(site.writes()) == sorted([*WHOLE_WAY * 6, "POST"])
    assert all(step.result["newly_deployed"] for step in run.finished.values())


def test_a_write_that_never_arrived_is_sent_after_a_read(site):
    dropped = set()

    def drop_once(method, path):
        if method != "GET" and path not in dropped:
            dropped.add(path)
            raise UnavailableError("MAAS answered 504.", outcome_unknown=True)

    assert site.run(client=MeddlingClient(site, before=drop_once)).failed == {}
    assert len(dropped) == len(WHOLE_WAY)
    assert site.writes() == WHOLE_WAY


def test_a_lost_reply_does_not_earn_a_wrong_password_a_second_login(site):
    site.maas.plant("lost_replies")

    assert "401" in site.run(bmc_password="wrong").failed["gpu001"]
    assert site.writes().count("commission") == 1


def test_a_write_that_keeps_meeting_faults_is_given_up(site):
    attempts = []

    def unavailable(method, path):
        if method != "GET":
            attempts.append(path)
            raise UnavailableError("MAAS answered 503.", outcome_unknown=False)

    run = site.run(client=MeddlingClient(site, before=unavailable))

    assert run.failed["gpu001"] == "Could not enlist the machine in 5 attempts. MAAS answered 503."
    assert len(attempts) == 5


@pytest.mark.parametrize(("fault", "refused"), [("rack_disconnected", "commission"), ("database_conflict", "POST")])
def test_retry_after_is_honoured(site, monkeypatch, fault, refused):
    clock = {"now": 0}
    journey = "ansible_collections.gpufleet.cluster.plugins.module_utils._maas.journey"
    monkeypatch.setattr(f"{journey}.time", type("Clock", (), {"time": staticmethod(lambda: clock["now"])}))
    site.maas.plant(fault)
    sent_at = []

    def tick():
        clock["now"] += 1
        if sent_at:
            site.maas.clear(fault)

    def note(method, path):
        if method != "GET" and (refused in path or (path == "machines/" and refused == "POST")):
            sent_at.append(clock["now"])

    assert site.run(client=MeddlingClient(site, before=note), between_passes=tick).failed == {}
    first, second = sent_at
    assert second - first >= 5


def test_an_outage_during_the_wait_is_sat_out(site):
    failures = iter(range(3))

    def outage(method, path):
        if "deploy" in site.writes() and next(failures, None) is not None:
            raise UnavailableError("MAAS answered 502.", outcome_unknown=True)

    assert site.run(client=MeddlingClient(site, before=outage)).finished["gpu001"].result["newly_deployed"]
    assert list(failures) == []
    assert site.writes() == WHOLE_WAY


def test_a_maas_that_is_down_from_the_start_fails_every_host(make_site):
    site = make_site(2)
    site.maas.stop()

    failed = site.run().failed

    assert failed.keys() == {"gpu001", "gpu002"}
    assert "did not answer: Connection refused" in failed["gpu002"]


def test_a_server_that_enlists_itself_just_before_we_do_is_adopted(site):
    def race(method, path):
        if (method, path) == ("POST", "machines/"):
            site.maas.network_boot(site.server.mac, site.server)
            wait_until(lambda: site.machine, "enlistment")

    assert site.run(client=MeddlingClient(site, before=race)).failed == {}
    assert site.machine.hostname == "gpu001"
    assert site.writes() == ["POST", "PUT", *WHOLE_WAY[1:]]


def test_a_machine_that_somebody_takes_just_before_we_do_is_left_to_them(site):
    def race(method, path):
        if "allocate" in path:
            site.maas.set_status(site.server.mac, Status.ALLOCATED, "alice")

    assert "alice" in site.run(client=MeddlingClient(site, before=race)).failed["gpu001"]
    assert "deploy" not in site.writes()


def test_a_failed_machine_that_somebody_deploys_just_before_we_retry_is_not_released(site):
    site.run("enlisted")
    site.maas.set_status(site.server.mac, Status.FAILED_DEPLOYMENT, "admin")

    def race(method, path):
        if path == "boot-resources/":
            site.maas.set_status(site.server.mac, Status.DEPLOYED, "admin")

    assert site.run(client=MeddlingClient(site, before=race)).failed == {}
    assert site.writes() == ["POST"]


def test_two_runs_at_once_install_once(site):
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: site.run(), range(2)))

    assert any(run.finished for run in runs)
    assert len(site.server.installations) == 1


def test_a_maas_that_hangs_costs_one_timeout_and_not_one_for_each_machine(make_site):
    site, timeouts = make_site(8), []

    def hang(method, path):
        if path == "boot-resources/":
            timeouts.append(path)
            raise UnavailableError("MAAS did not answer within 60 s.", outcome_unknown=True)

    run = site.run(client=MeddlingClient(site, before=hang))
    assert list(run.failed.values()) == ["MAAS did not answer within 60 s."] * 8
    assert (len(timeouts), site.writes()) == (1, [])
