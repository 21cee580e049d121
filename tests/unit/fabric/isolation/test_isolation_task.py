"""Whole tasks, on a fabric that is a set of disabled ports."""

from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Finding, Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import ISOLATED, End, Fabric
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.port_orders import Receipt
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.findings import FabricFinding
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.record import Record
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.report import Report
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.site import Site
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.situation import Limits
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.task import Wish, perform
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.wiring import WiringFile
from tests.support.fabric_model import cable_between, fat_tree, guid_of

FIRST, SECOND = "leaf-g0-r1 port 5 to spine-p0-0 port 2", "leaf-g1-r0 port 6 to spine-p1-1 port 1"


class KilledError(BaseException):
    pass


class Cluster:
    def __init__(self, directory):
        self.directory, whole = directory, fat_tree()
        self.whole = self.stored = replace(whole, origin=whole.managers[0].end, taken_at=1)
        self.disabled, self.pulled, self.orders, self.seen = set(), set(), [], {}
        self.engine_with_links_out = "ftree"
        self.on_change = lambda order: None

    def cable(self, name):
        return cable_between(self.whole, *(end.partition(" port")[0] for end in name.split(" to ")))

    def discover(self):
        links = [link for link in self.whole.links if (self.disabled | self.pulled).isdisjoint(link.ends)]
        nodes = {end.guid: self.whole.nodes[end.guid] for link in links for end in link.ends}
        routing = (self.engine_with_links_out if self.disabled else None) or "ftree"
        now = replace(self.whole, nodes=nodes, links=links, disabled_ports=sorted(self.disabled), routing=routing)
        return replace(now, **self.seen)

    def send(self, order):
        self.orders.append(order)
        changed = [port.end for port in order.ports if (port.end in self.disabled) != order.take_out]
        for port in order.ports:
            assert self.follow(port.route) == port.end.guid
            (self.disabled.add if order.take_out else self.disabled.discard)(port.end)
        engine = self.engine_with_links_out if self.disabled else "ftree"
        return self.on_change(order) or Receipt(changed, [], engine)

    def follow(self, route):
        here, peers = self.whole.origin.guid, self.discover().peers
        for port in route.split(",")[1:]:
            here = peers[here][int(port)].guid
        return here

    def run(self, state, links=None, findings=(), check_mode=False, **limits):
        record, wiring = Record(self.directory, check_mode), WiringFile(self.directory / "wiring.json")
        site = Site(self.discover, self.send, record, wiring, self.stored, Limits(**limits), 5, check_mode)
        outcome = perform(site, Wish(state, links, "errors", findings), lock_timeout=0)
        return Report(outcome, record, check_mode).result() | {"failure": outcome.failure}

    def finding(self, name, verdict=Verdict.DEGRADED, isolate=True):
        finding = Finding("links", "errors", name, verdict, Action.TICKET, "Errors rise.")
        return FabricFinding(finding, [self.cable(name)], isolate=isolate)

    @property
    def stages(self):
        return [entry.stage for entries in Record(self.directory).history.values() for entry in entries]


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path / "state")


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def guards(result):
    return [refusal["guard"] for refusal in result["refused"]]


def kill(_order):
    raise KilledError


def test_a_batch_goes_once_at_the_nearer_switch_and_comes_back_once(cluster):
    out, again = (cluster.run("isolated", [FIRST, SECOND, FIRST]) for _ in range(2))
    assert {cluster.whole.nodes[end.guid].name for end in cluster.disabled} == {"spine-p0-0", "spine-p1-1"}
    back, back_again = (cluster.run("restored") for _ in range(2))

    assert [result["changed"] for result in (out, again, back, back_again)] == [True, False, True, False]
    assert out["isolated"] == again["out"] == sorted(back["restored"]) == [FIRST, SECOND]
    assert (cluster.disabled, cluster.stages, len(cluster.orders)) == (set(), ["restored"] * 2, 2)


def test_check_mode_shows_the_change_and_writes_nothing(cluster):
    result = cluster.run("isolated", [FIRST], check_mode=True)

    assert (result["changed"], result["diff"]["after"], codes(result)) == (True, f"{FIRST}\n", ["would go"])
    assert not cluster.orders
    assert not cluster.directory.exists()


def test_a_plan_lists_what_is_out_what_would_go_and_what_is_refused(cluster):
    cluster.run("isolated", [FIRST])
    third, fourth = "leaf-g1-r0 to spine-p1-2", "leaf-g1-r1 to spine-p1-3"
    findings = [cluster.finding(third), cluster.finding(SECOND, Verdict.FAULTY), cluster.finding(fourth, isolate=False)]

    result = cluster.run("planned", findings=findings)

    assert (result["out"], result["planned"], guards(result)) == ([FIRST], [SECOND], ["uplinks"])
    assert (result["changed"], len(cluster.orders), sorted(codes(result))) == (False, 1, ["out", "refused", "would go"])


def test_the_intent_is_on_disk_and_other_runs_are_kept_out_while_a_port_is_changed(cluster):
    def look(_order):
        assert cluster.stages == ["isolating"]
        with pytest.raises(FleetError, match="Another run"):
            cluster.run("isolated", [SECOND])

    cluster.on_change = look

    assert cluster.run("isolated", [FIRST])["isolated"] == [FIRST]


@pytest.mark.parametrize(
    ("engine", "words"), [("minhop", "fell back from ftree to minhop"), (None, "no new routes within 5 s")]
)
def test_a_batch_is_put_back_unless_fat_tree_routes_follow_and_then_nothing_goes_unnamed(cluster, engine, words):
    cluster.engine_with_links_out = engine

    assert words in cluster.run("isolated", [FIRST])["failure"]
    assert (cluster.disabled, cluster.stages) == (set(), ["rolled_back"])

    cluster.engine_with_links_out = "ftree"
    findings = [cluster.finding(SECOND)]
    assert guards(cluster.run("isolated", findings=findings)) == ["rolled back"]
    cluster.run("isolated", [FIRST])
    assert cluster.run("isolated", findings=findings)["isolated"] == [SECOND]


def test_a_batch_is_put_back_if_another_failure_joins_it_in_a_cut(cluster):
    leaf = guid_of(cluster.whole, "leaf-g0-r1")
    cluster.on_change = lambda order: cluster.pulled.update(End(leaf, port) for port in (6, 7, 8))

    assert "3 leaf pairs lost" in cluster.run("isolated", [FIRST])["failure"]
    assert cluster.disabled == set()


def test_a_link_stays_on_record_if_the_host_is_lost_during_the_change(cluster):
    def lose_the_host(order):
        cluster.disabled.update(port.end for port in order.ports)
        raise FleetError("head01 cannot be reached.")

    cluster.on_change = lose_the_host
    result = cluster.run("isolated", [FIRST])

    assert f"Perhaps still out: {FIRST}" in result["failure"]
    assert (result["changed"], result["out"]) == (True, [FIRST])


@pytest.mark.parametrize(
    ("was_applied", "engine", "stage"),
    [(True, "ftree", "isolated"), (True, "minhop", "rolled_back"), (False, "ftree", "not_applied")],
)
def test_the_next_run_finishes_one_that_was_killed(cluster, was_applied, engine, stage):
    cluster.on_change, cluster.engine_with_links_out = kill, engine
    with pytest.raises(KilledError):
        cluster.run("isolated", [FIRST])
    cluster.on_change = lambda order: None
    if not was_applied:
        cluster.disabled.clear()

    cluster.run("isolated", [])

    assert (cluster.stages, bool(cluster.disabled)) == ([stage], stage == "isolated")


def test_what_a_killed_run_asked_of_ufm_stays_on_record_until_it_is_withdrawn(cluster):
    cluster.seen, cluster.on_change = {"source": "ufm"}, kill
    with pytest.raises(KilledError):
        cluster.run("isolated", [FIRST])
    cluster.disabled, cluster.on_change = set(), lambda order: None

    assert cluster.run("planned")["out"] == [FIRST]
    assert cluster.run("isolated", [FIRST])["isolated"] == [FIRST]
    assert [order.take_out for order in cluster.orders] == [True, False, True]
    assert cluster.stages == ["not_applied", "isolated"]


def test_a_limited_run_touches_only_its_hosts_links_and_those_that_are_named(cluster):
    mine, other = "gpu001 mlx5_0 to leaf-g0-r0 port 1", "gpu002 mlx5_0 to leaf-g0-r0 port 2"
    findings, drained = list(map(cluster.finding, (mine, other, FIRST))), {"drained_hosts": {"gpu001", "gpu002"}}
    limited = {"hosts": ["gpu001"], **drained}

    unnamed = cluster.run("isolated", findings=findings, **limited)
    named = cluster.run("isolated", [other, FIRST], **limited)
    assert (unnamed["isolated"], guards(unnamed)) == ([mine], ["limit", "limit"])
    assert (named["isolated"], guards(named)) == ([FIRST], ["limit"])

    cluster.run("isolated", [other], **drained)
    assert cluster.run("restored", **limited)["restored"] == [mine]
    named = cluster.run("restored", [other, FIRST], **limited)
    assert (named["restored"], named["out"]) == ([FIRST], [other])
    assert "limited to other hosts than gpu002" in named["failure"]


def test_a_link_that_the_health_check_holds_back_is_refused_with_its_reason(cluster):
    finding = replace(cluster.finding(FIRST, isolate=False), held_back="a switch is down")

    (said,) = cluster.run("isolated", findings=[FabricFinding.from_dict(finding.to_dict())])["findings"]

    assert said["message"] == f"{FIRST} stays in (unsettled): Nothing goes unnamed while a switch is down."


@pytest.mark.parametrize(("minutes", "refusals"), [(59, []), (61, ["old evidence"])])
def test_a_health_check_is_evidence_for_an_hour(cluster, minutes, refusals):
    cluster.seen = {"taken_at": 60 * minutes}

    assert guards(cluster.run("isolated", findings=[cluster.finding(FIRST)])) == refusals


def test_each_finding_names_its_link_since_the_table_shows_only_the_message(cluster):
    findings = cluster.run("isolated", [FIRST, SECOND])["findings"]

    assert [finding["message"].partition(":")[0] for finding in findings] == [FIRST, SECOND]


def test_a_refusal_does_not_hide_that_the_batch_was_put_back(cluster):
    cluster.engine_with_links_out = "minhop"

    assert codes(cluster.run("isolated", [FIRST, "gpu002 mlx5_1"])) == ["failed", "refused", "rolled back"]


def test_a_port_that_came_back_by_itself_is_noticed_and_goes_again_only_on_new_evidence(cluster):
    findings = [cluster.finding(FIRST)]
    cluster.run("isolated", findings=findings)
    cluster.disabled.clear()

    result = cluster.run("isolated", findings=findings)
    assert (result["out"], codes(result), guards(result)) == ([], ["refused", "came back"], ["old evidence"])

    cluster.stored = replace(cluster.stored, taken_at=2**40)
    assert cluster.run("isolated", findings=findings)["isolated"] == [FIRST]
    assert cluster.stages == ["came_back", "isolated"]


def test_a_link_that_ufm_isolated_has_not_come_back_because_the_tools_see_it(cluster):
    cluster.seen = {"source": "ufm"}
    cluster.run("isolated", [FIRST])
    cluster.seen, cluster.disabled = {}, set()

    assert cluster.run("planned")["out"] == [FIRST]
    assert "needs `source: ufm`" in cluster.run("restored")["failure"]


def test_losses_do_not_lower_the_bar_although_each_new_graph_lacks_them(cluster):
    cluster.run("planned")
    spine = [guid_of(cluster.whole, name) for name in ("spine-p0-3", "spine-p1-3")]
    cluster.pulled = {End(guid, port) for guid in spine for port in cluster.whole.peers[guid]}
    cluster.stored = cluster.discover()

    result = cluster.run("isolated", [FIRST], min_uplink_share=0.6)

    assert "stays in (uplinks): leaf-g0-r1 would keep 2 of 4 uplinks" in result["failure"]


def test_somebody_elses_link_is_restored_only_by_name(cluster):
    cluster.run("isolated", [FIRST])
    cluster.disabled.add(cluster.cable(SECOND)[1])

    assert cluster.run("restored", [])["restored"] == []
    ours = cluster.run("restored")
    assert (ours["restored"], codes(ours)) == ([FIRST], ["out by others"])
    assert cluster.run("restored", ["leaf-g1-r0/6"])["restored"] == [SECOND]
    assert cluster.disabled == set()


def test_a_hosts_link_is_restored_by_the_adapters_name_when_no_graph_has_it(cluster):
    out = cluster.run("isolated", ["gpu002 mlx5_1"], drained_hosts={"gpu002"})
    assert (out["verdict"], out["findings"][0]["hosts"]) == ("faulty", ["gpu002"])
    cluster.stored, cluster.seen = Fabric({}, []), {"gaps": ["A switch is mute."], "managers": [], "routing": None}
    (cluster.directory / "wiring.json").unlink()

    assert cluster.run("restored", ["gpu002 mlx5_1"])["restored"] == out["isolated"]
    assert cluster.disabled == set()


def test_a_restored_link_that_does_not_come_up_is_reported(cluster):
    cluster.run("isolated", [FIRST])
    cluster.pulled.update(cluster.cable(FIRST))

    assert codes(cluster.run("restored")) == ["still down"]


def test_a_restored_link_that_the_manager_keeps_out_by_itself_is_reported(cluster):
    cluster.run("isolated", [FIRST])
    kept_out = [
        link._replace(state=ISOLATED) if link.ends == cluster.cable(FIRST) else link for link in cluster.whole.links
    ]
    cluster.on_change = lambda order: cluster.seen.update(links=kept_out)

    assert codes(cluster.run("restored")) == ["still down"]


def test_a_link_that_cannot_be_reached_stays_on_record_and_the_others_are_restored(cluster):
    cluster.run("isolated", [FIRST, SECOND])
    dead = guid_of(cluster.whole, "spine-p1-1")
    cluster.pulled = {End(dead, port) for port in cluster.whole.peers[dead]}

    result = cluster.run("restored")

    assert (result["restored"], result["out"]) == ([FIRST], [SECOND])
    assert "no way to its switch" in result["failure"]


def test_a_damaged_record_refuses_everything(cluster):
    cluster.run("isolated", [FIRST])
    Record(cluster.directory).path.write_text("{")

    with pytest.raises(FleetError, match="is damaged"):
        cluster.run("isolated", [SECOND])
    assert len(cluster.orders) == 1
