"""These run in order."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cluster import node, started_at
from tests.support.mirrors.in_the_lab import (
    MIRRORS,
    SECRETS,
    UPSTREAM,
    as_trainer,
    dead,
    rclone,
    site,
    staging,
    upstreams_down,
    with_seaweedfs,
)
from tests.support.waiting import wait_until

pytestmark = with_seaweedfs
INNER_PORTS = (8334, 8335, 8336, 8337, 8338, 8339, 18334, 18335, 18336, 18337)


def checksums(host, directory):
    return host.check_output(f"cd {directory} && find . -type f ! -name '.gpufleet*' | sort | xargs sha256sum").split(
        "\n"
    )


def open_ports(host, address, user="root"):
    knock = (
        f"for port in {' '.join(map(str, (8333, *INNER_PORTS)))}; do (: <>/dev/tcp/{address}/$port) && echo $port; done"
    )
    return [int(port) for port in host.run("sudo --user %s bash -c %s", user, knock).stdout.split()]


def test_only_the_s3_front_can_be_reached_by_a_node_or_by_a_mirror_hosts_user():
    for address in MIRRORS.values():
        assert open_ports(node("gpu001"), address) == [8333]
        assert open_ports(node("head01"), address, "ubuntu") == [8333]
        assert open_ports(node("head01"), address) == [8333, *INNER_PORTS]
    assert open_ports(node("head01"), "127.0.0.1", "ubuntu") == [8333]


def test_the_firewall_comes_back_when_the_sites_own_rules_are_loaded():
    host = node("head01")
    for verb in ("start", "reload", "stop"):
        host.check_output(f"systemctl {verb} nftables")
        assert open_ports(node("gpu001"), MIRRORS["head01"]) == [8333]


def test_a_dataset_is_staged_once_and_shows_no_secret():
    upstream = node("gpu002")
    upstream.check_output("mkdir -p /opt/text && cd /opt/text && head -c 24M /dev/urandom | split -b 1M - part-")
    upstream.check_output(f"echo '{{}}' >/opt/text/tokenizer.json && {UPSTREAM} copy /opt/text :s3:lake/sets/text")

    looked = staging.run("--check", stage_data_source="data/text")
    assert (looked.status, node("gpu001").file("/srv/datasets").exists) == (0, False), looked
    first, second = (staging.run("-vvv", stage_data_source="data/text") for _ in range(2))

    assert first.status == 0, first
    assert {counts["changed"] for counts in second.recap.values()} == {0}, second
    assert checksums(node("gpu001"), "/srv/datasets/text") == checksums(upstream, "/opt/text")
    assert node("gpu001").run("sudo --user nobody cat /srv/datasets/text/tokenizer.json").succeeded
    users = json.loads(node("head01").file("/etc/gpufleet/file-mirror/gateway/users.json").content_string)
    keys = [identity["credentials"][0]["secretKey"] for identity in users["identities"]]
    logs = first.output + "".join(node(name).check_output("journalctl --boot") for name in (*MIRRORS, "gpu001"))
    assert not [secret for secret in (*keys, "upstream-secret", "PRIVATE KEY") if secret in logs]


def test_an_anonymous_client_can_neither_read_nor_write():
    host, anonymous = node("gpu001"), rclone("10.77.0.10:8333", "", "") + " --retries=1 --s3-no-check-bucket"

    assert "AccessDenied" in host.run(f"{anonymous} cat :s3:data/text/tokenizer.json").stderr
    assert "AccessDenied" in host.run(f"echo x | {anonymous} rcat :s3:checkpoints/x").stderr
    assert host.check_output(f"{as_trainer('head01')} cat :s3:data/text/tokenizer.json") == "{}"


@pytest.mark.parametrize("name", MIRRORS)
def test_with_the_upstream_down_a_host_that_falls_silent_is_refused_for_and_every_object_is_read(name):
    others = [other for other in MIRRORS if other != name]

    def refusing():
        listed = [node(other).check_output("nft list set inet gpufleet_files silent") for other in others]
        return [MIRRORS[name] in text for text in listed]

    assert refusing() == [False, False]
    with upstreams_down(), dead(name):
        wait_until(lambda: all(refusing()), "the others to notice", timeout=90, interval=1)
        for other in others:
            node("gpu001").check_output(f"{as_trainer(other)} --timeout=40s copy :s3:data/text /opt/{name}/{other}")
            assert checksums(node("gpu001"), f"/opt/{name}/{other}") == checksums(node("gpu002"), "/opt/text")
    wait_until(lambda: not any(refusing()), "the others to let it back", timeout=90, interval=1)


def test_a_corrupted_file_of_unchanged_size_is_fetched_again_with_the_upstream_down_and_a_mirror_host_dead():
    host, file = node("gpu001"), "/srv/datasets/text/part-ab"
    host.check_output(
        f"dd if=/dev/zero of={file} bs=1k count=1 conv=notrunc && touch -r /srv/datasets/text/part-aa {file}"
    )

    with upstreams_down(), dead("head01"):
        run = staging.run("--limit", "gpu001", stage_data_source="data/text")

    assert run.status == 0, run
    assert "gpu001: damaged in /srv/datasets/text: part-ab." in run.output
    assert checksums(host, "/srv/datasets/text") == checksums(node("gpu002"), "/opt/text")


def test_a_run_that_is_killed_leaves_no_dataset_and_is_resumed():
    host, wishes = node("gpu001"), {"stage_data_source": "data/text", "stage_data_name": "killed"}
    whole = "find /srv/datasets/.killed.staging -size 1024k -mmin +0.02 -printf '%i\\n'"
    with ThreadPoolExecutor() as pool:
        slowly = pool.submit(staging.run, "--limit", "gpu001", stage_data_rate="600K", **wishes)
        wait_until(lambda: host.run(whole).stdout, "the first files", timeout=300, interval=0.5)
        copying = host.check_output("pgrep --exact rclone")
        host.check_output(f"kill -KILL $(ps -o ppid= {copying}) {copying}")
    copied = set(host.check_output(whole).split())

    assert "It was killed. Run again to resume." in slowly.result().output, slowly.result()
    assert not host.file("/srv/datasets/killed").exists
    resumed = staging.run("--limit", "gpu001", **wishes)
    assert resumed.status == 0, resumed
    assert checksums(host, "/srv/datasets/killed") == checksums(node("gpu002"), "/opt/text")
    assert copied <= set(host.check_output("find /srv/datasets/killed -printf '%i\\n'").split())


def test_shards_add_up_even_when_staged_one_at_a_time():
    wishes = {"stage_data_name": "half", "stage_data_sharded": True, "stage_data_everywhere": ["*.json"]}
    for name in ("gpu001", "gpu002"):
        assert staging.run("--limit", name, stage_data_source="data/text", **wishes).status == 0
    first, second = (set(checksums(node(name), "/srv/datasets/half")) for name in ("gpu001", "gpu002"))

    assert (len(first), len(second), first | second) == (13, 13, set(checksums(node("gpu002"), "/opt/text")))


def test_the_timer_brings_a_checkpoint_from_an_outage_upstream():
    host, mirror = node("gpu001"), node("head01")
    host.check_output("mkdir -p /opt/run/step-1 && head -c 3M /dev/urandom >/opt/run/step-1/__0_0.distcp")
    host.check_output("echo whole >/opt/run/step-1/.metadata")

    def has_failed():
        return any("Not safe yet" in node(name).check_output("journalctl -u gpufleet-write-back") for name in MIRRORS)

    with upstreams_down():
        host.check_output(f"{as_trainer('gpu004')} copy /opt/run :s3:checkpoints")
        wait_until(has_failed, "a pass that fails", timeout=180, interval=2)
        assert mirror.run("gpufleet write-back --status").rc == 1
    wait_until(lambda: mirror.run("gpufleet write-back --status").succeeded, "the checkpoint", timeout=180, interval=2)

    assert host.run(f"{UPSTREAM} check --download /opt/run :s3:lake/runs").succeeded


def test_a_user_who_is_removed_is_shut_out_without_a_restart_of_the_engine_and_other_voters_are_refused():
    host, units = node("gpu003"), ("gpufleet-files-front", "gpufleet-files-filer")
    started = [started_at(host, unit) for unit in units]

    users = [{"name": "ada", "secret_key": "adas-key", "read": "data"}]
    run = site.run("--tags=file_mirror", "--diff", file_mirror_users=users)

    assert run.status == 0, run
    assert not [secret for secret in (*SECRETS, "adas-key") if secret in run.output]
    reading = f"{rclone('10.77.0.13:8333', 'ada', 'adas-key')} cat :s3:data/text/tokenizer.json"
    assert node("gpu001").check_output(reading) == "{}"
    assert node("gpu001").run(f"{as_trainer('gpu003')} --retries=1 cat :s3:data/text/tokenizer.json").failed
    assert [started_at(host, unit) for unit in units] == started
    assert "would lose them" in site.run("--tags=file_mirror", "--limit=gpu003", file_mirror_hosts=["gpu003"]).output
