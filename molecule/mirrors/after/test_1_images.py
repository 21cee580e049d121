"""These run in order."""

from dataclasses import replace

import pytest

from tests.support.cluster import node, started_at, state_dir
from tests.support.mirrors.in_the_lab import MIRRORS, SECRETS, STAGES, dead, site, upstreams_down, warming

OF_NVIDIA = "nvcr.io/mellanox/ufm-enterprise:latest"
OUR_OWN = "site.internal/team/app:1"
FRONT = "gpufleet-registry-mirror"


def forget_images(host):
    host.check_output("docker image prune --all --force")


@pytest.mark.parametrize("name", MIRRORS)
def test_no_unit_has_failed_and_the_packages_own_services_do_not_run(name):
    host = node(name)

    assert host.check_output("systemctl list-units --failed --no-legend") == ""
    assert host.run("systemctl is-active nginx docker-registry etcd").stdout.split() == ["inactive"] * 3
    assert host.run("systemctl start gpufleet-registry-trim").succeeded


def test_the_nodes_packages_came_through_the_cache():
    cached = "grep --recursive --binary-files=text --no-filename ^KEY: /var/lib/gpufleet-packages/cache || true"

    assert any("/docker.io_" in node(name).check_output(cached) for name in MIRRORS)


def test_only_a_user_can_push_and_every_node_can_then_run_the_image():
    host, name = node("gpu001"), "10.77.0.13:5001/team/app:1"
    host.check_output(
        f"docker pull busybox && docker tag busybox {name} && docker tag busybox 10.77.0.13:5000/{OUR_OWN}"
    )

    assert "no basic auth credentials" in host.run(f"docker push {name}").stderr
    assert "403" in host.run(f"docker push 10.77.0.13:5000/{OUR_OWN}").stderr
    host.check_output(
        "echo %s | docker login --username builder --password-stdin 10.77.0.13:5001", "pushing {{ secret }}"
    )
    host.check_output(f"docker push {name}")

    first, second = (warming.run(warm_images=[OUR_OWN, OF_NVIDIA], warm_nodes=True) for _ in range(2))
    assert first.status == 0, first
    assert {counts["changed"] for counts in second.recap.values()} == {0}, second
    assert node("gpu002").check_output(f"docker run --rm --pull=never {OUR_OWN} echo ours") == "ours"


@pytest.mark.parametrize("name", MIRRORS)
def test_docker_and_containerd_pull_with_the_upstream_down_and_a_mirror_host_dead(name):
    host, requests = node("gpu001"), state_dir().parent / "logs/registry.log"
    forget_images(host)

    with upstreams_down(), dead(name):
        before = requests.read_text()
        host.check_output("docker pull busybox")
        run = warming.run("--limit", "gpu001", warm_images=[OUR_OWN], warm_nodes=True)
        host.check_output(f"ctr --namespace {name} content fetch --hosts-dir /etc/containerd/certs.d {OF_NVIDIA}")
        assert requests.read_text() == before

    assert run.status == 0, run
    assert host.check_output(f"docker run --rm --pull=never {OUR_OWN} echo ours") == "ours"


def test_acceptance_gets_its_image_from_the_mirrors_whatever_its_registry(tmp_path):
    host, playbook = node("gpu001"), tmp_path / "tools.yml"
    playbook.write_text("- {hosts: gpu001, become: true, gather_facts: false, roles: [gpufleet.cluster.acceptance]}")
    forget_images(host)

    from_the_image = ("--start-at-task", "Ask the mirrors for the image")
    run = replace(site, playbook=str(playbook)).run(*from_the_image, accept_image=OF_NVIDIA)

    assert run.status == 0, run
    assert host.run(f"docker image inspect {OF_NVIDIA}").succeeded


def test_an_image_that_does_not_exist_is_named_and_the_others_are_warmed():
    run = warming.run("--limit", "head01", warm_images=["team/missing", "mellanox/ufm-enterprise"])

    assert run.status != 0
    assert "team/missing: http://10.77.0.1:5000 has no such image." in run.output, run
    assert warming.run("--limit", "head01", warm_images="mellanox/ufm-enterprise").recap["head01"]["changed"] == 0


def test_a_new_size_reloads_the_front_and_an_upstream_that_is_dropped_stops():
    host = node("gpu004")
    started = started_at(host, FRONT)

    resized = site.run(STAGES, "--limit", "gpu004", "-vvv", "--diff", registry_mirror_max_size="1G")
    assert (resized.status, started_at(host, FRONT)) == (0, started), resized
    assert not [secret for secret in SECRETS if secret in resized.output]

    upstreams = [{"name": "docker.io", "url": "http://10.77.0.1:5000"}]
    assert site.run("--tags=registry_mirror", "--limit", "gpu004", registry_mirror_upstreams=upstreams).status == 0
    assert not host.file("/etc/gpufleet/registry-mirror/nvcr.io.yml").exists
    assert not host.service("gpufleet-registry@nvcr.io").is_running
    assert host.service("gpufleet-registry@docker.io").is_running
