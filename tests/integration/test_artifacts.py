"""artifacts.yml. No host of these inventories exists."""

import json
import re

import pytest
import yaml

from tests.support.playbooks import PROJECT, run_ansible

SUM = f"sha256:{'0' * 64}"
LUSTRE = {"name": "lustre", "url": "https://lustre.example/ubuntu", "key_url": "https://lustre.example/key"}
EVERYTHING = {
    "all": {
        "vars": {
            "ansible_ssh_executable": "/bin/false",
            "gpufleet_scheduler": "slurm",
            "slurm_install": True,
            "package_cache_enabled": True,
            "observability_grafana_password": "{{ undefined_secret }}",
            "file_mirror_buckets": [{"name": "data", "secret_key": "{{ undefined_secret }}"}],
            "registry_mirror_images": ["ghcr.io/team/trainer:12"],
        }
    },
    "gpu_nodes": {
        "hosts": {
            "dell": {
                "node_profile": "dell_xe9680",
                "infiniband_stack": "doca",
                "infiniband_firmware_images": [{"url": "https://fw.example/cx7.bin?token=hush", "checksum": SUM}],
                "firmware_images": [{"url": "https://me:hush@fw.example/bios.exe", "checksum": SUM}, {"src": "/a"}],
                "os_scratch_type": "zfs",
                "shared_storage_mounts": [{"path": "/p", "source": "f:/p"}, {"path": "/d", "type": "lustre"}],
                "shared_storage_lustre_repositories": [LUSTRE],
            },
            "aws": {"node_profile": "aws_p5", "artifacts_release": "bookworm", "gpu_driver_version": "{{ older }}"},
            "arm": {"os_distro_series": "noble", "artifacts_architecture": "aarch64", "os_kernel": "6.8.0-71-generic"},
        },
        "vars": {
            "older": "570.172.08",
            "docker_packages": "docker-ce, docker-ce-cli",
            "train_image": "ghcr.io/team/llama:3",
            "maas_url": "http://maas.example:5240/MAAS",
            "maas_images": ["focal"],
            "maas_settings": {"commissioning_distro_series": "plucky"},
        },
    },
    "head": {"hosts": {"head01": None}},
    "maas": {"hosts": {"maas01": None}},
    "ufm": {"hosts": {"ufm01": None}},
    "opensm": {"hosts": {"sm01": None}},
    "mirrors": {"hosts": {"mirror[1:3]": None}},
}


def list_for(directory, inventory, *arguments):
    (directory / "hosts.yml").write_text(yaml.safe_dump(inventory))
    state = f"gpufleet_state_dir={directory}"
    return run_ansible(
        directory, "ansible-playbook", "-i", "hosts.yml", "-e", state, PROJECT / "artifacts.yml", *arguments
    )


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    directory = tmp_path_factory.mktemp("artifacts")
    run = list_for(directory, EVERYTHING, "--check", "-v")
    assert run.returncode == 0, run.stdout
    return run.stdout, json.loads((directory / "reports/artifacts.json").read_text())["artifacts"]


def tasks_in(value):
    for task in value or []:
        yield task
        for key in ("tasks", "block", "rescue", "always"):
            yield from tasks_in(task.get(key))


def test_each_hosts_own_system_and_versions_decide_what_is_listed_and_no_secret_is(listed):
    output, artifacts = listed
    names = {(each["system"] or each["kind"], each["name"]) for each in artifacts}

    assert names >= {
        ("repository", "https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2404/sbsa"),
        ("repository", "https://linux.mellanox.com/public/repo/doca/3.1.0/ubuntu22.04/x86_64"),
        ("repository", "https://lustre.example/ubuntu"),
        ("file", "https://efa-installer.amazonaws.com/aws-efa-installer-1.49.0.tar.gz"),
        ("file", "https://fw.example/cx7.bin"),
        ("file", "https://fw.example/bios.exe"),
        ("image", "mellanox/ufm-enterprise:latest"),
        ("image", "ghcr.io/team/trainer:12"),
        ("snap", "maas --channel=3.7/stable"),
        ("image", "ghcr.io/team/llama:3"),
        *(("boot_image", f"{release} amd64") for release in ("noble", "focal", "plucky")),
        ("Debian 12 x86_64", "docker-ce-cli"),
        ("Ubuntu 22.04 x86_64", "nvidia-driver-580-open=580.95.05-*"),
        ("Ubuntu 22.04 x86_64", "lustre-client-modules-KERNEL"),
        ("Ubuntu 22.04 x86_64", "etcd-server"),
        ("Ubuntu 24.04 aarch64", "linux-image-6.8.0-71-generic"),
        ("Debian 12 x86_64", "nvidia-fabricmanager-570=570.172.08-*"),
    }
    assert ("Debian 12 x86_64", "rdma-core") not in names
    assert [name for _, name in names if name not in output] == []
    assert "hush" not in output + json.dumps(artifacts)


def test_it_says_how_much_of_an_address_belongs_in_the_variable(listed):
    output, artifacts = listed
    paths = {each["name"]: each["path"] for each in artifacts}

    assert "repos/ubuntu2404/sbsa  (gpu_driver_repository_url + /ubuntu2404/sbsa)" in output
    assert paths["https://nvidia.github.io/libnvidia-container/gpgkey"] == "/gpgkey"
    assert paths["https://fw.example/cx7.bin"] is None


def test_every_package_that_a_task_names_and_every_address_among_the_defaults_is_listed(listed):
    names = {each["name"] for each in listed[1]}
    files = [*PROJECT.glob("roles/*/tasks/*.yml"), *PROJECT.glob("playbooks/**/*.yml")]
    documents = [document for path in files if isinstance(document := yaml.safe_load(path.read_text()), list)]
    components = [task.get("gpufleet.cluster.host_component", {}) for each in documents for task in tasks_in(each)]
    packages = {name for each in components if isinstance(each.get("packages"), list) for name in each["packages"]}
    defaults = "".join(path.read_text() for path in PROJECT.glob("roles/*/defaults/main.yml"))
    addresses = re.findall(r"^\w+: (https?://[^{\s]+)$", defaults, re.MULTILINE)

    assert min(len(packages), len(addresses)) > 5
    assert packages - names == set()
    assert [address for address in addresses if not any(name.startswith(address) for name in names)] == []


def test_what_the_inventory_leaves_out_is_not_listed(tmp_path):
    left_out = {f"{role}_enabled": False for role in ("os", "docker", "gpu_driver", "observability")}
    variables = {**left_out, "accept_install_tools": False, "accept_python": "/opt/venv/bin/python"}

    run = list_for(tmp_path, {"gpu_nodes": {"hosts": {"a": variables, "b": None}}}, "--limit", "a")

    assert run.returncode == 0, run.stdout
    document = json.loads((tmp_path / "reports/partial/artifacts.json").read_text())
    assert (document["version"], [each["name"] for each in document["artifacts"]]) == (1, ["ipmitool", "smartmontools"])


@pytest.mark.parametrize(
    ("inventory", "words"),
    [
        ({"servers": {"hosts": {"a": None}}}, "No host is in a group that the roles set up"),
        ({"gpu_nodes": {"hosts": {"a": {"os_distro_series": "custom/ours"}}}}, "a: The system custom/ours is not"),
        (
            {"gpu_nodes": {"hosts": {"a": {"gpu_driver_repository_url": "http://me:a/b@a.example"}}}},
            "has an @ after",
        ),
        ({"gpu_nodes": {"hosts": {"a": {"firmware_images": ["x"]}}}}, "a: a variable of the stage firmware"),
    ],
)
def test_an_inventory_that_gives_no_true_list_is_refused(tmp_path, inventory, words):
    run = list_for(tmp_path, inventory)

    assert run.returncode != 0
    assert words in " ".join(run.stdout.split())
