import subprocess

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ssh.known_hosts import known_hosts_path, replace_keys
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ssh.refusals import read_refusal

CLOSED = "Connection closed by UNKNOWN port 65535"
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"


@pytest.mark.parametrize(
    ("said", "silent", "advice"),
    [
        ("ssh: connect to host 192.0.2.1 port 22: No route to host", True, "does not answer"),
        ("debug1: Connecting\nssh: connect to host 192.0.2.1 port 22: Connection timed out", True, "does not answer"),
        ("ssh: Could not resolve hostname gpu001: Name or service not known", True, "does not answer"),
        ("ssh: connect to host 192.0.2.1 port 22: Connection refused", False, "Connection refused"),
        ("Connection timed out during banner exchange", False, "banner"),
        ("ubuntu@192.0.2.1: Permission denied (publickey).", False, "ansible_user"),
        ("No ED25519 host key is known.\nHost key verification failed.", False, "accept-new"),
        ("@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @\nHost key verification failed.", False, "ssh-keygen -R"),
        (f"channel 0: open failed: connect failed: No route to host\nstdio forwarding failed\n{CLOSED}", True, "route"),
        (
            f"channel 0: open failed: connect failed: Connection refused\nstdio forwarding failed\n{CLOSED}",
            False,
            "refused",
        ),
        ("Connection timed out during banner exchange\nConnection to UNKNOWN port 65535 timed out", True, "jump host"),
        (f"ssh: connect to host jump port 22: No route to host\n{CLOSED}", False, "reach the jump host"),
        (f"kex_exchange_identification: Connection closed by remote host\n{CLOSED}", True, "or the jump host"),
        ("something that no one has seen before", False, "no one has seen"),
    ],
)
def test_only_real_silence_counts_as_silence(said, silent, advice):
    refusal = read_refusal(f"Failed to connect to the host via ssh: {said}")

    assert refusal.silent == silent
    assert advice in refusal.reason


@pytest.mark.parametrize("hashed", [False, True])
def test_a_new_key_replaces_that_hosts_old_ones_and_no_others(tmp_path, hashed):
    path = known_hosts_path(tmp_path)
    path.write_text(f"192.0.2.1 {KEY}\n192.0.2.11 {KEY}\n")
    if hashed:
        subprocess.run(["ssh-keygen", "-H", "-f", path], check=True, capture_output=True)
    neighbour = path.read_text().splitlines()[1]

    replace_keys(tmp_path, ["192.0.2.1 ssh-ed25519 NEW"])

    assert path.read_text().splitlines() == [neighbour, "192.0.2.1 ssh-ed25519 NEW"]
