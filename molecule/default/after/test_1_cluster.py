"""What site.yml has built."""

import json
import re
from fnmatch import fnmatchcase

import pytest

from tests.support.cluster import Site, accepted_hosts, ask_prometheus, floor_list, lab_status, node, state_dir
from tests.support.waiting import wait_until

GPU_NODES = ["gpu001", "gpu002", "gpu003", "gpu004"]


# With the slow tests, gpu001 went through a series of killed runs. gpu002's BMC had to be found.
@pytest.fixture(scope="module", params=["gpu001", "gpu002"])
def gpu_node(request):
    return node(request.param)


def test_every_server_was_installed_once_and_has_its_profiles_bios_settings():
    status = lab_status()

    assert {status[name]["installs"] for name in ("head01", "gpu001", "gpu002", "gpu003")} == {1}
    assert {status[name]["bmc"]["bios"]["SysProfile"] for name in GPU_NODES} == {"PerfOptimized"}


def test_every_bmc_has_a_new_password_a_time_server_and_its_profiles_firmware():
    bmcs = {name: server["bmc"] for name, server in lab_status().items()}

    for name, bmc in bmcs.items():
        assert (bmc["has_factory_password"], bmc["lockouts"], bmc["ntp_servers"]) == (False, 0, ["10.77.0.1"]), name
    for name in GPU_NODES:
        assert bmcs[name]["firmware"] == {"bmc": "7.20.10.05", "bios": "2.2.8"}


def test_every_gpu_node_passed_acceptance_once_before_it_was_put_in_service():
    assert sorted(accepted_hosts()) == GPU_NODES
    assert list((state_dir() / "unaccepted").iterdir()) == []


def test_the_servers_that_were_mended_have_left_the_technicians_list():
    assert floor_list() == []


def test_prometheus_scrapes_every_ready_node():
    wanted = {("head01", job) for job in ("node", "jobs", "fleet")}
    wanted |= {(name, job) for name in GPU_NODES for job in ("node", "jobs", "dcgm")}

    def scraped():
        targets = ask_prometheus("targets")["activeTargets"]
        return {
            (target["labels"]["instance"], target["labels"]["job"]) for target in targets if target["health"] == "up"
        }

    wait_until(lambda: scraped() == wanted, "Prometheus to scrape every exporter", interval=1)
    assert len(ask_prometheus("query?query=DCGM_FI_DEV_GPU_TEMP")["result"]) == 8 * len(GPU_NODES)


def test_monitoring_listens_only_on_loopback_and_on_the_address_of_the_inventory():
    def listeners(name):
        lines = node(name).check_output("ss --listening --tcp --numeric --processes --no-header").splitlines()
        return {line.split()[3] for line in lines if re.search("prometheus|journal|:9400", line)}

    assert listeners("gpu001") == {f"10.77.0.11:{port}" for port in (9100, 9101, 9400)}
    assert listeners("head01") == {
        *(f"10.77.0.10:{port}" for port in (9100, 9101, 19532)),
        *(f"127.0.0.1:{port}" for port in (9090, 9093, 9102)),
    }


def test_a_nodes_journal_can_be_read_on_the_head_node():
    node("gpu002").check_output("logger the words of gpu002")

    def heard(name):
        return "the words of gpu002" in node("head01").run("gpufleet-journal %s --no-pager", name).stdout

    wait_until(lambda: heard("gpu002"), "the line to arrive", interval=1)
    assert not heard("gpu001")


def test_prometheus_knows_a_running_alertmanager():
    assert ask_prometheus("alertmanagers")["activeAlertmanagers"] == [{"url": "http://127.0.0.1:9093/api/v2/alerts"}]
    assert node("head01").run("curl --fail localhost:9093/-/ready").succeeded


def test_nodes_pull_through_the_mirror_which_fetches_each_layer_for_the_first_only():
    def upstream_downloads():
        log = (state_dir().parent / "logs" / "registry.log").read_text()
        return log.count('"GET /v2/library/busybox/blobs/')

    assert node("gpu001").run("docker pull busybox").succeeded
    cached = "find /var/lib/gpufleet-registry -path '*/library/busybox/_layers/*' -name link | wc -l"
    wait_until(lambda: int(node("head01").check_output(cached)) == 2, "the mirror to store the layer and the config")
    after_first = upstream_downloads()

    assert node("gpu002").check_output("docker run --rm --gpus all busybox echo pulled") == "pulled"
    assert upstream_downloads() == after_first > 0


def test_no_unit_has_failed(gpu_node):
    assert gpu_node.check_output("systemctl list-units --failed --no-legend") == ""


@pytest.mark.parametrize("unit", ["chrony", "docker", "nvidia-persistenced", "nvidia-fabricmanager", "nvidia-dcgm"])
def test_services_run_and_start_at_boot(gpu_node, unit):
    assert gpu_node.service(unit).is_running
    assert gpu_node.service(unit).is_enabled


def test_driver_and_fabric_manager_are_held_at_one_version(gpu_node):
    held = gpu_node.check_output("apt-mark showhold").split()

    assert {"nvidia-kernel-open-dkms", "libnvidia-ml1", "nvidia-fabricmanager"} <= set(held)
    assert {gpu_node.package(name).version for name in held} == {"580.95.05-1"}
    assert gpu_node.file("/sys/module/nvidia/version").content_string.strip() == "580.95.05"


def test_every_gpu_is_in_persistence_mode(gpu_node):
    assert gpu_node.check_output("nvidia-smi -q -x").count("<persistence_mode>Enabled<") == 8


def test_the_os_is_tuned(gpu_node):
    assert gpu_node.check_output("cat /proc/sys/vm/max_map_count") == "1048576"
    assert gpu_node.check_output("cat /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor") == "performance"
    assert 'APT::Periodic::Unattended-Upgrade "0"' in gpu_node.check_output("apt-config dump")
    assert gpu_node.check_output("systemctl show --value --property=DefaultLimitMEMLOCK") == "infinity"
    assert "10.77.0.1" in gpu_node.check_output("chronyc -n sources")
    assert gpu_node.check_output("docker info --format '{{.CgroupDriver}}'") == "cgroupfs"


def test_acs_is_off_on_every_bridge(gpu_node):
    # setpci fails on the bridge that has no ACS.
    read_each = "lspci -D -d ::0604 | while read bridge _; do setpci -s $bridge ECAP_ACS+0x6.w; done"

    assert set(gpu_node.run(read_each).stdout.split()) == {"0000"}


def test_nodes_reach_each_other_on_both_ipoib_rails():
    for address in ("10.100.0.12", "10.101.0.12"):
        assert node("gpu001").run("ping -c 1 -W 10 %s", address).succeeded


def test_artifacts_yml_lists_every_package_that_the_roles_asked_apt_for():
    run = Site(playbook="artifacts.yml").run(artifacts_release="bookworm")
    assert run.status == 0, run
    artifacts = json.loads((state_dir() / "reports/artifacts.json").read_text())["artifacts"]
    listed = [each["name"].replace("KERNEL", "*") for each in artifacts if each["kind"] == "package"]

    ours = "sed -n 's/^Commandline: apt-get install --yes --quiet.*force-confold//p' /var/log/apt/history.log"
    requests = {request for name in ("gpu001", "head01") for request in node(name).check_output(ours).split()}

    assert len(requests) > 15
    assert [request for request in requests if not any(fnmatchcase(request, name) for name in listed)] == []
