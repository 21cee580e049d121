"""The pass protocol, on a clock that the tests own."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.steps import Step, Target
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet import passes
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.passes import (
    LostDelegateError,
    Pacing,
    Pass,
    Passes,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.results import fleet_result


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(passes, "time", Clock())
    return passes.time


def run(racks, take_step, show=lambda line: None, **pacing):
    def call_module(targets):
        steps = {target.name: take_step(target) for target in targets}
        return Pass(steps, {}, Pacing(**{"wait_timeout": 10, "poll_interval": 1, **pacing}), "deployed")

    targets = {name: Target(name, {}) for name in racks}
    return fleet_result(Passes(targets, racks, call_module, show).run())


def test_turns_are_spread_within_a_rack_and_queueing_is_not_held_against_a_host(clock):
    def start(target):
        if target.memo:
            return Step(result=target.memo)
        if target.has_turn:
            return Step(waiting_for="power", memo={"at": clock.now})
        return Step(waiting_for="a turn", wants_turn=True)

    racks = {**dict.fromkeys("abcde", "r1"), "f": "r2", **dict.fromkeys("ghi")}
    hosts = run(racks, start, stagger_count=2, stagger_interval=30)["hosts"]
    assert [hosts[name]["at"] for name in racks] == [1, 1, 31, 31, 61, 1, 1, 1, 31]


def test_a_host_that_never_finishes_fails_alone_and_its_change_is_remembered(clock):
    def step(target):
        if target.name == "good":
            return Step()
        return Step(changed=not target.memo, before={"a": 1}, after={"a": 2}, waiting_for="SSH", memo={"sent": True})

    lines = []
    result = run({"good": None, "stuck": None}, step, lines.append)
    assert result["hosts"] == {"good": {"changed": False}}
    assert result["failed_hosts"]["stuck"].startswith("Gave up waiting for SSH after 10 s")
    assert (result["changed"], len(result["diff"])) == (True, 1)
    assert lines == ["1/2 deployed, 1 waiting for SSH", "1/2 deployed, 1 failed"]


def test_asking_for_turn_after_turn_does_not_escape_the_deadline(clock):
    result = run({"a": None}, lambda target: Step(waiting_for="the BMC", wants_turn=not target.has_turn))
    assert list(result["failed_hosts"]) == ["a"]


def test_a_pass_that_another_host_holds_up_does_not_time_out_the_rest(clock):
    def step(target):
        looks = target.memo.get("looks", 0) + 1
        if target.name == "slow":
            clock.sleep(60)
        return Step(waiting_for="power" if looks < 3 else "", memo={"looks": looks})

    assert run({"quick": None, "slow": None}, step)["failed_hosts"] == {}


@pytest.mark.parametrize("error", [LostDelegateError, FleetError])
def test_losing_the_module_halfway_fails_only_the_hosts_that_are_not_finished(clock, error):
    def step(target):
        if target.memo:
            raise error("gone")
        return Step(waiting_for="" if target.name == "done" else "power", memo={"sent": True})

    result = run({"done": None, "late": None}, step)
    assert (list(result["hosts"]), result["failed_hosts"]) == (["done"], {"late": "gone"})


def test_a_bad_option_fails_the_task_and_a_lost_jump_host_fails_every_host(clock):
    def raising(error):
        def step(_):
            raise error

        return step

    with pytest.raises(FleetError):
        run({"a": None}, raising(FleetError("unsupported option")))
    assert run({"a": None}, raising(LostDelegateError("gone")))["failed_hosts"] == {"a": "gone"}
