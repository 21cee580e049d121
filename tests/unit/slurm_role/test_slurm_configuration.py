"""The files that the role `slurm` works out."""

from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.filter.scheduler_settings import scheduler_settings
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.variables import HostVariables
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._slurm.configuration import Cluster, configuration_files
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._slurm.workers import read_worker
from tests.support.slurm import topology_as_slurm_reads_it

PROFILES = {"ours": {"extends": "hgx_h100", "host": {"cpus": 224, "memory_gib": 2048}}}
FABRIC = "SwitchName=leaf01 Nodes=gpu[001,003]\nSwitchName=leaf02 Nodes=gpu002\nSwitchName=spine Switches=leaf[01-02]\n"


class Host(HostVariables):
    def __init__(self, name, **variables):
        self.name, self._variables = name, {"node_profile": "ours", "gpufleet_profiles": PROFILES, **variables}

    def own(self, key):
        return self._variables.get(key)


WORKERS = [read_worker(Host(f"gpu00{number}.example.org", node_rack=rack)) for number, rack in enumerate("AAB", 1)]
CLUSTER = Cluster("c", "head(10.0.0.1)", WORKERS, {"gpu": {"Default": True}}, {}, {}, True, False, "")


def lines(name, **changes):
    return configuration_files(replace(CLUSTER, **changes))[name].splitlines()


def test_a_node_is_described_by_its_profile():
    assert "NodeName=gpu001 NodeAddr=gpu001.example.org CPUs=224 RealMemory=1992294 Gres=gpu:8" in lines("slurm.conf")
    assert "NodeName=gpu[001-003] Name=gpu File=/dev/nvidia[0-7]" in lines("gres.conf")
    assert "PartitionName=gpu Nodes=ALL Default=YES" in lines("slurm.conf")


def test_slurm_reaches_a_node_where_the_other_nodes_do():
    host = Host("gpu001", ansible_host="203.0.113.1", node_address="10.0.0.1")

    assert read_worker(host).options["NodeAddr"] == "10.0.0.1"


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"node_profile": None}, "gpus.count"),
        ({"node_profile": "hgx_h100"}, "host.cpus and host.memory_gib"),
        ({"slurm_node_name": "a,b"}, "cannot have a node named"),
        ({"ansible_host": "10.0.0.1 State=DOWN"}, "one word"),
        ({"slurm_node_options": "CPUs=4"}, "must be a mapping"),
    ],
)
def test_a_node_that_cannot_be_described_is_refused(variables, said):
    with pytest.raises(FleetError, match=said):
        read_worker(Host("gpu001", **variables))


def test_the_sites_settings_replace_ours_in_any_case_and_stay_on_their_line():
    conf = lines("slurm.conf", settings={"taskplugin": "task/none", "MailProg": None})

    assert [line for line in conf if line.lower().startswith(("taskplugin", "mailprog"))] == ["taskplugin=task/none"]
    with pytest.raises(FleetError, match="one line"):
        lines("slurm.conf", settings={"MailProg": "/bin/true\nEpilog=/tmp/x"})


def test_the_prolog_and_cgroups_are_there_only_when_asked_for():
    assert not [line for line in lines("slurm.conf", has_cgroups=False) if "Prolog" in line or "cgroup" in line]
    assert {"Prolog=/etc/gpufleet/slurm-prolog", "PrologFlags=Alloc"} <= set(lines("slurm.conf", has_prolog=True))
    assert "ProctrackType=proctrack/cgroup" in lines("slurm.conf", has_cgroups=True)
    assert [("ConstrainDevices=yes" in lines("cgroup.conf", has_cgroups=has)) for has in (True, False)] == [True, False]


def test_without_a_fabric_slurm_reads_a_switch_for_each_rack(tmp_path):
    topology = configuration_files(CLUSTER)["topology.conf"]

    assert topology_as_slurm_reads_it(tmp_path, topology, [worker.name for worker in WORKERS]) == {
        "rack-A": (0, ["gpu001", "gpu002"]),
        "rack-B": (0, ["gpu003"]),
        "whole-cluster": (1, ["gpu001", "gpu002", "gpu003"]),
    }


def test_the_fabrics_topology_is_kept_and_a_node_that_it_lacks_joins_at_the_top(tmp_path):
    grown = replace(CLUSTER, workers=[*WORKERS, read_worker(Host("gpu004"))], fabric_topology=FABRIC)
    topology = configuration_files(grown)["topology.conf"]

    assert lines("topology.conf", fabric_topology=FABRIC) == FABRIC.splitlines()
    assert configuration_files(replace(grown, fabric_topology=topology))["topology.conf"] == topology
    switches = topology_as_slurm_reads_it(tmp_path, topology, [worker.name for worker in grown.workers])
    assert switches["whole-cluster"] == (2, ["gpu001", "gpu002", "gpu003", "gpu004"])


@pytest.mark.parametrize(("budget", "fleet", "cap"), [("", 511, 25), ("5%", 4, 1), (7, 511, 7)])
def test_the_hooks_cap_is_the_budget_of_repairs(budget, fleet, cap):
    settings = scheduler_settings({"bin_dir": ""}, fleet, {"heal_max_out": budget, "heal_max_per_hour": "2"})

    assert (settings["max_out"], settings["max_per_hour"], settings["bin_dir"]) == (cap, 2, None)
    assert not settings["prolog"]
    assert not settings["self_drain"]
