from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.action.node_repair import ActionModule
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.repair.load import UNDER_LOAD
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.variables import HostVariables
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Outcome
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._node_repair.load import load_for
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._node_repair.replies import Reply
from tests.support.hostvars import Hostvars


@pytest.fixture
def load(tmp_path):
    templar = SimpleNamespace(template=lambda value: value, copy_with_new_env=lambda **_: templar)

    def of(**variables):
        task_vars = {"hostvars": Hostvars(gpu001=variables), "gpufleet_state_dir": str(tmp_path)}
        action = SimpleNamespace(task_vars=task_vars, _templar=templar)
        return load_for(action, HostVariables("gpu001", task_vars, templar))

    return of


def test_the_inventory_can_skip_and_shorten_a_retests_tests_but_not_lengthen_them(load):
    options = {"gpu_stress": {"seconds": 3600}, "rdma_loopback": {"seconds": 1}}

    wishes = load(accept_skip_tests="gpu_diag,nvlink", accept_test_options=options, accept_image="ours")

    assert {order["test"]: order["options"] for order in wishes["orders"]} == {
        "gpu_stress": {"seconds": 60},
        "gpu_bandwidth": {},
        "rdma_loopback": {"seconds": 1},
        "counters": {},
    }
    assert (wishes["tools"]["image"], wishes["medians"], wishes["wait"]) == ("ours", {}, 30)


def test_the_limits_are_sent_along(load):
    profiles = {"ours": {"acceptance": {"limits": {"matmul_tflops": 600}}}}

    assert load(node_profile="ours", gpufleet_profiles=profiles)["acceptance"]["limits"] == {"matmul_tflops": 600}


def test_the_load_can_be_switched_off_and_a_misspelt_test_is_refused(load):
    assert load(accept_on_retest="false") is None
    with pytest.raises(FleetError, match="accept_skip_tests"):
        load(accept_skip_tests=["gpu_stres"])


def test_a_task_that_waits_sees_a_load_through_and_does_not_wait_for_a_missing_tool():
    missing = Reply(Outcome.UNKNOWN, "No dcgmi.", untested=["gpu_diag"])
    replies = iter([Reply(Outcome.UNKNOWN, UNDER_LOAD), Reply(Outcome.UNKNOWN, UNDER_LOAD), missing])
    action = SimpleNamespace(_reply=lambda options: next(replies))

    assert ActionModule._final_reply(action, {"work": "retest", "wait_timeout": 600, "poll_interval": 0}) is missing
