"""The lab boots Debian 12 only, so what the roles work out for the other systems is checked here."""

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


def test_each_system_gets_its_own_repositories_and_packages(tmp_path):
    tasks = [
        {"ansible.builtin.include_vars": str(PROJECT / "roles" / role / folder / "main.yml")}
        for role in ("gpu_driver", "infiniband", "docker")
        for folder in ("defaults", "vars")
    ]
    for number, (distribution, version, architecture) in enumerate(SYSTEMS):
        facts = {
            "distribution": distribution,
            "distribution_version": version,
            "distribution_major_version": version.split(".")[0],
            "architecture": architecture,
        }
        tasks.append(
            {"ansible.builtin.debug": {"msg": WORKED_OUT}, "vars": {"ansible_facts": facts}, "register": f"r{number}"}
        )

    run = run_tasks(tmp_path, tasks)

    assert [result["msg"] for result in run.results.values()] == list(SYSTEMS.values()), run.output
