"""The lab boots Debian 12 only, so what the roles work out for the other systems is checked here."""

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.client import in_turn_for
from tests.support.playbooks import PROJECT, run_tasks

CUDA = "https://developer.download.nvidia.com/compute/cuda/repos"
DOCA = "https://linux.mellanox.com/public/repo/doca/3.1.0"
KEYRING = "cuda-archive-keyring.gpg"
SYSTEMS = {
    ("Ubuntu", "22.04", "x86_64"): [f"{CUDA}/ubuntu2204/x86_64", KEYRING, f"{DOCA}/ubuntu22.04/x86_64", "docker.io"],
    ("Ubuntu", "24.04", "aarch64"): [f"{CUDA}/ubuntu2404/sbsa", KEYRING, f"{DOCA}/ubuntu24.04/arm64-sbsa", "docker.io"],
    ("Debian", "12.9", "x86_64"): [f"{CUDA}/debian12/x86_64", KEYRING, f"{DOCA}/debian12.5/x86_64", "docker.io"],
    ("Debian", "13.1", "x86_64"): [
        f"{CUDA}/debian13/x86_64",
        "8793F200.pub",
        f"{DOCA}/debian13/x86_64",
        "docker.io docker-cli",
    ],
}
WORKED_OUT = [
    "{{ _gpu_driver_repository }}",
    "{{ _gpu_driver_key }}",
    "{{ _infiniband_doca_repository }}",
    "{{ _docker_distribution_packages | join(' ') }}",
]


def facts_of(distribution, version, architecture):
    return {
        "distribution": distribution,
        "distribution_version": version,
        "distribution_major_version": version.split(".")[0],
        "architecture": architecture,
    }


def test_slurm_has_the_same_packages_everywhere_and_no_cgroups_on_ubuntu_22_04(tmp_path):
    tasks = [{"ansible.builtin.include_vars": str(PROJECT / "roles/slurm/vars/main.yml")}]
    worked_out = [
        "{{ (_slurm_controller_packages + _slurm_worker_packages) | unique | sort }}",
        "{{ _slurm_has_cgroups }}",
    ]
    for number, system in enumerate(SYSTEMS):
        facts = {"ansible_facts": facts_of(*system)}
        tasks.append({"ansible.builtin.debug": {"msg": worked_out}, "vars": facts, "register": f"r{number}"})

    run = run_tasks(tmp_path, tasks)

    assert [result["msg"] for result in run.results.values()] == [
        [["munge", "slurm-client", "slurmctld", "slurmd"], has_cgroups] for has_cgroups in (False, True, True, True)
    ], run.output


def test_each_system_gets_its_own_repositories_and_packages(tmp_path):
    tasks = [
        {"ansible.builtin.include_vars": str(PROJECT / "roles" / role / folder / "main.yml")}
        for role in ("gpu_driver", "infiniband", "docker")
        for folder in ("defaults", "vars")
    ]
    for number, system in enumerate(SYSTEMS):
        facts = facts_of(*system)
        tasks.append(
            {"ansible.builtin.debug": {"msg": WORKED_OUT}, "vars": {"ansible_facts": facts}, "register": f"r{number}"}
        )

    run = run_tasks(tmp_path, tasks)

    assert [result["msg"] for result in run.results.values()] == list(SYSTEMS.values()), run.output


def test_docker_and_slurm_reach_a_host_at_its_node_address_and_the_mirrors_in_the_nodes_turn(tmp_path):
    inventory = """
    mirrors:
      hosts:
        c: {node_address: "fd00::3"}
        a: {node_address: 10.0.0.1, ansible_host: 203.0.113.1}
        b: {node_address: null, ansible_host: 10.0.0.2}
    """
    tasks = [
        {"ansible.builtin.include_vars": str(PROJECT / f"roles/{role}/vars/main.yml")} for role in ("docker", "slurm")
    ]
    worked_out = ["{{ _docker_inventory_mirrors }}", "{{ _slurm_controller_address }}"]
    tasks.append({"ansible.builtin.debug": {"msg": worked_out}, "register": "reached"})

    run = run_tasks(tmp_path, tasks, "-e", "gpufleet_scheduler_host=a", hosts=inventory)

    mirrors = in_turn_for("localhost", ["https://10.0.0.1:5000", "https://10.0.0.2:5000", "https://[fd00::3]:5000"])
    assert run.results["reached"]["msg"] == [mirrors, "10.0.0.1"], run.output
