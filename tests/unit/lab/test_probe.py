from dataclasses import replace

import pytest

from lab.probe import Host, what_is_missing

CAPABLE = Host(platform="Linux x86_64", has_apt=True, is_root=True, has_cgroup2=True)


def test_a_capable_host_lacks_nothing():
    assert what_is_missing(CAPABLE) == []


@pytest.mark.parametrize(
    ("finding", "cause", "next_step"),
    [
        ({"platform": "Darwin arm64"}, "this is Darwin arm64", "Linux on x86_64"),
        ({"has_apt": False}, "apt", "Debian or Ubuntu"),
        ({"is_root": False}, "root", "sudo"),
        ({"has_cgroup2": False}, "cgroup v2", "/sys/fs/cgroup/unified"),
        ({"cgroup_refusal": "Read-only file system"}, "cgroups (Read-only file system)", "privileged"),
        ({"namespace_refusal": "Operation not permitted"}, "namespaces (Operation not permitted)", "privileged"),
        ({"overlay_refusal": "wrong fs type"}, "overlay mounts (wrong fs type)", "GPUFLEET_LAB_DIR"),
        ({"link_refusal": "Unknown device type"}, "veth pairs (Unknown device type)", "modules"),
    ],
)
def test_each_lack_is_named_with_a_next_step(finding, cause, next_step):
    (message,) = what_is_missing(replace(CAPABLE, **finding))
    assert cause in message
    assert next_step in message


def test_everything_that_is_missing_is_listed_at_once():
    missing = what_is_missing(replace(CAPABLE, has_apt=False, is_root=False))
    assert [message.partition(":")[0] for message in missing] == ["apt", "root"]
