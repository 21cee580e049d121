"""How the node starts a workload."""

import base64
import resource
import subprocess
import sys
import zipfile

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.orders import Team
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.pytorch import tests
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.results import Status
from tests.support.bench import FakeBench, as_profile, order
from tests.support.gpu_host import gpu_address
from tests.support.playbooks import PROJECT
from tests.support.torch_output import GPUS, gpu_bench, printed, report_with, uuid_of

PULLING = "a1: Already exists\nb2: Pulling fs layer\nb2: Pull complete\n"
FROM_MEMORY = """
import pathlib
sys.meta_path.insert(0, _ArchiveImporter(base64.b64decode(sys.stdin.read())))
importlib.import_module("gpufleet._node.accept.pytorch.packing").write_workloads(pathlib.Path())
"""


def with_docker(system, image="site/torch:1", environment=None, **answers):
    answers = {"image": "", "run": printed(), "rm": "", **answers}
    system.install("docker", lambda arguments: answers[arguments[0]])
    return gpu_bench(system, "", python=None, image=image, environment=environment or {})


def command(system, *beginning):
    return " ".join(next(call for call in system.calls if call[: len(beginning)] == list(beginning)))


def test_the_program_in_memory_writes_every_workload(tmp_path, program):
    launcher = (PROJECT / "plugins/plugin_utils/_sweep/launcher.py").read_text()

    subprocess.run(
        [sys.executable, "-I", "-c", launcher + FROM_MEMORY], input=base64.b64encode(program), cwd=tmp_path, check=True
    )

    sources = {path.name: path.read_bytes() for path in (PROJECT / "plugins/module_utils/_workloads").glob("*.py")}
    assert sources
    with zipfile.ZipFile(tmp_path / "workloads.pyz") as archive:
        assert {name: archive.read(f"gpufleet_workloads/{name}") for name in sources} == sources


def test_each_rank_is_given_a_gpu_and_the_cpus_near_it(system):
    system.write(f"/sys/bus/pci/devices/{gpu_address(2)}/local_cpulist", "56-111,168-223\n")
    bench = gpu_bench(system, printed(), environment={"CUDA_VISIBLE_DEVICES": "0", "NCCL_DEBUG": "WARN", "OWN": "1"})

    tests.gpu_stress(bench, order("gpu_stress", timeout=1000, seconds=5))

    assert command(system, "python") == (
        "python -m torch.distributed.run --standalone --local-addr=127.0.0.1 --nproc-per-node=4 --max-restarts=0 "
        f"{bench.directory}/workloads.pyz stress --seconds=5 --device=cuda --patience=300 "
        f"--cpus={uuid_of(2)}=56-111,168-223"
    )
    (environment,) = bench.environments
    assert environment["CUDA_VISIBLE_DEVICES"] == ",".join(map(uuid_of, range(GPUS)))
    assert (environment["NCCL_DEBUG"], environment["OWN"]) == ("INFO", "1")


def test_a_member_waits_for_its_team_and_calls_a_hang_before_the_deadline(system):
    tests.nccl_group(gpu_bench(system, ""), order("nccl_group", 900, Team(("::1", "b", "c"), 2, 4000, 600)))

    line = command(system, "python")
    assert "--nnodes=3 --node-rank=2 --master-addr=[::1] --master-port=4000 --rdzv-backend=static" in line
    assert "--rdzv-conf=timeout=600 " in line
    assert "--patience=100" in line


def test_a_container_gets_the_hardware_and_no_secret_on_its_command_line(system):
    system.write("/dev/infiniband/uverbs0")
    system.write("/etc/nccl.conf")
    bench = with_docker(system, environment={"TOKEN": "hunter2"})

    outcome = tests.training(bench, order("training"))

    assert (outcome.status, outcome.versions["Image"]) == (Status.PASSED, "site/torch:1")
    line = command(system, "docker", "run")
    wanted = ("--gpus all", "--device /dev/infiniband", "--network host", "--ipc host", "memlock=-1", "/etc/nccl.conf")
    assert [words for words in wanted if words not in line] == []
    assert "hunter2" not in line
    assert "TOKEN=hunter2\n" in (bench.directory / "environment").read_text()
    assert (bench.directory / "environment").stat().st_mode & 0o077 == 0


def test_a_container_has_room_for_a_whole_fleet_and_may_place_its_memory(system):
    tests.training(with_docker(system), order("training"))

    line = command(system, "docker", "run")
    assert "--ulimit nofile=65536 " in line
    assert "--cap-add SYS_NICE " in line


def test_torchrun_on_the_host_may_open_more_files_than_a_login(system):
    bench, allowed = gpu_bench(system, ""), []
    system.install("python", lambda _: allowed.append(resource.getrlimit(resource.RLIMIT_NOFILE)[0]) or "")
    before, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, most))
    try:
        tests.nccl_group(bench, order("nccl_group", team=Team(("a", "b"), 0, 4000, 600)))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (before, most))

    assert allowed[0] >= min(65536, most)


def test_the_container_is_removed_when_the_time_is_up(system):
    bench = with_docker(system, run=CommandTimeoutError("docker did not finish."))

    assert tests.training(bench, order("training")).status is Status.NOT_TESTED
    ((*removal, name),) = bench.undone
    assert removal == ["docker", "rm", "--force"]
    assert f"--name {name} " in command(system, "docker", "run")


def test_a_missing_image_is_pulled_with_progress(system):
    bench = with_docker(system, pull=PULLING)
    docker = system.programs["docker"]
    system.install("docker", lambda arguments: (1, "") if arguments[0] == "image" else docker(arguments))

    assert tests.training(bench, order("training")).status is Status.PASSED
    assert "pulling the image, 1 of 2 layers" in bench.said


@pytest.mark.parametrize(
    ("answer", "words"), [((1, "manifest unknown"), "manifest unknown"), (CommandTimeoutError(), "Pull it beforehand")]
)
def test_an_image_that_cannot_be_had_is_explained(system, answer, words):
    bench = with_docker(system)
    system.install("docker", lambda arguments: (1, "") if arguments[0] == "image" else answer)

    with pytest.raises(FleetError, match=words):
        tests.training(bench, order("training"))


@pytest.mark.parametrize(
    ("settings", "words"), [({"image": "--help"}, "accept_image"), ({"environment": {"A": "1\nB=2"}}, "line break")]
)
def test_what_docker_would_misread_is_refused(system, settings, words):
    with pytest.raises(FleetError, match=words):
        tests.training(with_docker(system, **settings), order("training"))


@pytest.mark.parametrize(("missing", "python"), [("docker", None), ("python", "python")])
def test_a_missing_program_names_the_setting(system, missing, python):
    bench = gpu_bench(system, "", python=python)
    system.programs.pop(missing, None)

    with pytest.raises(FleetError, match="accept_python"):
        tests.training(bench, order("training"))


@pytest.mark.parametrize(("test", "options"), [("gpu_stress", {"seconds": 0}), ("training", {"steps": "many"})])
def test_a_senseless_option_is_refused(system, test, options):
    with pytest.raises(FleetError, match="The option"):
        getattr(tests, test)(gpu_bench(system, ""), order(test, **options))


def test_a_node_without_a_driver_never_falls_back_to_the_cpu(system):
    with pytest.raises(FleetError, match="nvidia-smi is not installed"):
        tests.gpu_stress(FakeBench(system, python="python"), order("gpu_stress"))


def test_a_node_that_lacks_a_gpu_starts_nothing(system):
    bench = gpu_bench(system, printed())
    bench.profile = as_profile("hgx_h100")

    with pytest.raises(FleetError, match="4 GPUs answer, expected 8"):
        tests.gpu_stress(bench, order("gpu_stress"))
    assert {call[0] for call in system.calls} == {"nvidia-smi"}


def test_a_divided_gpu_starts_nothing(system):
    bench = gpu_bench(system, printed())
    system.install("nvidia-smi", report_with(1, "current_mig", "Enabled"))

    with pytest.raises(FleetError, match="MIG"):
        tests.gpu_stress(bench, order("gpu_stress"))
    assert {call[0] for call in system.calls} == {"nvidia-smi"}
