"""`gpufleet profile`"""

import json

import pytest
import yaml
from hypothesis import example, given, strategies

from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.yaml_text import yaml_lines
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from tests.unit.agent.symptoms import FALLEN, HALF_RATE, SETTINGS

HARDWARE = {"gpus": {"count": 8, "ecc": False}, "pcie": {"links": {"0000:19:00.0": {"width": 8}}}}
VERSIONS = {"versions": {"driver": ["535.10"]}}


@pytest.fixture
def good_node(judges):
    def sees(node):
        assert node.profile.gpus.count is None
        node.seen.update({**HARDWARE, **VERSIONS, "fabric": {"adapters": [], "mtu": None}})

    judges["gpus"] = sees


def test_it_can_be_pasted_under_gpufleet_profiles(gpufleet, good_node, system):
    system.write(SETTINGS, json.dumps({"profile": {"gpus": {"count": 2}}}))
    system.write("/sys/class/dmi/id/product_name", "PowerEdge XE9680\n")
    answer = gpufleet("profile")

    assert (answer.status, answer.err) == (0, "")
    assert yaml.safe_load(f"gpufleet_profiles:\n{answer.out}") == {"gpufleet_profiles": {"poweredge_xe9680": HARDWARE}}


def test_versions_are_required_only_on_request(gpufleet, good_node):
    assert gpufleet("profile", "--json").json == HARDWARE
    assert yaml.safe_load(gpufleet("profile", "--versions", "--name", "no").out) == {"no": {**HARDWARE, **VERSIONS}}


@pytest.mark.parametrize("silences", [[], [{"check": "log", "until": "2999-01-01"}]])
def test_a_faulty_node_is_no_model(gpufleet, good_node, judges, system, silences):
    system.write(SETTINGS, json.dumps({"silences": silences}))
    judges["log"] = [FALLEN]
    answer = gpufleet("profile")

    assert (answer.status, answer.out) == (3, "")
    assert "fallen off the bus" in answer.err
    assert "fallen off the bus" in gpufleet("profile", "--json").err


def test_gaps_and_flaws_are_pointed_out_beside_the_profile(gpufleet, good_node, judges):
    judges.update(log=FleetError("No journal."), links=[HALF_RATE])
    answer = gpufleet("profile", "--json")

    assert (answer.status, answer.json) == (0, HARDWARE)
    assert "No journal." in answer.err
    assert "200 Gb/s" in answer.err


@pytest.mark.parametrize(
    ("seen", "reason"), [({}, "No check could say"), ({"gpus": {"count": "eight"}}, "must be a whole number")]
)
def test_an_empty_or_invalid_profile_is_not_printed(gpufleet, judges, seen, reason):
    judges["gpus"] = lambda node: node.seen.update(seen)
    answer = gpufleet("profile")

    assert (answer.status, answer.out) == (3, "")
    assert reason in answer.err


class InventoryLoader(yaml.SafeLoader):
    pass


InventoryLoader.add_constructor("!unsafe", InventoryLoader.construct_scalar)


@given(strategies.text(max_size=20))
@example("Off")
@example("1e3")
@example("12:30")
@example("a: #b\n")
@example("{{ 1 }}")
def test_any_text_is_read_back_unchanged(text):
    data = {text: {"one": text, "many": [text, 1, True]}}

    assert yaml.load("\n".join(yaml_lines(data)), InventoryLoader) == data


def test_text_from_the_host_is_not_left_for_ansible_to_run():
    assert yaml_lines({"bios": "{{ 1 }}"}) == ['bios: !unsafe "{{ 1 }}"']
