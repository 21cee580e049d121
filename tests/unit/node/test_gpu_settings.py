import shutil
import subprocess
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.gpu.smi import read_report
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.reboot_reasons import reboot_reasons
from ansible_collections.gpufleet.cluster.plugins.modules import gpu_settings
from tests.support.gpu_host import add_gpus, call_nvidia_smi, environment_with_nvidia_smi, gpu_address, load_driver

SCRIPT = "/etc/gpufleet/gpu-settings.sh"


@pytest.fixture(autouse=True)
def two_gpus(system):
    add_gpus(system, 2)


def configure(system, check_mode=False, **options):
    defaults = {name: spec.get("default") for name, spec in gpu_settings.ARGUMENT_SPEC.items()}
    module = SimpleNamespace(params={**defaults, "allow_disruption": True, **options}, check_mode=check_mode)
    system.calls.clear()
    return gpu_settings.configure(module, system)


def writes(system):
    return [call[2:] for call in system.calls if call[1] == "-i"]


def gpus(system):
    return read_report(system, 5).gpus


def reboot(system):
    shutil.rmtree(system.path("/run"))


def test_sets_everything_once(system):
    wishes = {"persistence_mode": True, "ecc": True, "power_limit": "512.5", "application_clocks": "1593, 1410"}
    assert configure(system, **wishes)["changed"]
    seen = {(gpu.persistence_mode, gpu.power.limit_watts, str(gpu.clocks.application)) for gpu in gpus(system)}
    assert seen == {(True, 512.5, "1593,1410")}
    assert configure(system, **wishes) == {"changed": False, "pending": [], "diff": [], "reboot_required": False}
    assert writes(system) == []


def test_changes_only_the_gpus_that_differ(system):
    configure(system, power_limit="500", gpus=[gpus(system)[0].uuid])
    configure(system, power_limit="500")
    assert writes(system) == [[gpu_address(1), "-pl", "500"]]


@pytest.mark.parametrize("selector", ["1", "000000AB:1B:00.0", "00ab:1b:00.0"])
def test_selects_by_index_or_address(system, selector):
    configure(system, persistence_mode=True, gpus=[selector])
    assert [gpu.persistence_mode for gpu in gpus(system)] == [False, True]


def test_check_mode_shows_the_change_and_writes_nothing(system):
    files = set(system.root.rglob("*"))
    result = configure(system, check_mode=True, persistence_mode=True, ecc=False, power_limit="500")
    assert (result["changed"], result["reboot_required"]) == (True, True)
    assert "GPU 1 power_limit: 700 W\n" in result["diff"][1]["before"]
    assert "GPU 1 power_limit: 500 W\n" in result["diff"][1]["after"]
    assert set(system.root.rglob("*")) == files


def test_a_busy_host_gets_persistence_mode_and_nothing_else(system):
    system.add_process(7, "python", "/dev/nvidia0")
    result = configure(system, persistence_mode=True, ecc=False, power_limit="500")
    assert result["pending"] == ["GPU ecc off, GPU power_limit 500 W (busy: 1 GPU process, python)"]
    assert (result["changed"], result["reboot_required"]) == (True, False)
    assert {write[1] for write in writes(system)} == {"-pm"}
    assert not system.path(SCRIPT).exists()
    assert reboot_reasons(system) == []


def test_turning_persistence_mode_off_is_disruptive(system):
    configure(system, persistence_mode=True)
    result = configure(system, persistence_mode=False, allow_disruption=False)
    assert result["pending"] == ["GPU persistence_mode off (in service)"]


def test_ecc_needs_a_reboot_until_it_has_had_one(system):
    first, second = configure(system, ecc=False), configure(system, ecc=False)
    assert [(run["changed"], run["reboot_required"]) for run in (first, second)] == [(True, True), (False, True)]
    assert reboot_reasons(system) == ["GPU ECC mode"]
    reboot(system)
    assert not configure(system, ecc=False)["reboot_required"]
    assert [gpu.ecc.current for gpu in gpus(system)] == [False, False]


def test_ecc_that_someone_else_left_pending_needs_a_reboot(system):
    call_nvidia_smi(system, ["-e", "0"])
    assert not configure(system, ecc=False)["changed"]
    assert reboot_reasons(system) == ["GPU ECC mode"]


def test_taking_back_a_pending_ecc_change_needs_no_reboot(system):
    call_nvidia_smi(system, ["-e", "0"])
    result = configure(system, ecc=True)
    assert (result["changed"], result["reboot_required"], reboot_reasons(system)) == (True, False, [])


def test_the_script_brings_back_what_separate_calls_set(system):
    configure(system, power_limit="400", gpus=["0"])
    configure(system, application_clocks="2619,1410", gpus=["1"])
    configure(system, persistence_mode=True)
    reboot(system)
    assert gpus(system)[0].power.limit_watts == 700
    subprocess.run([system.path(SCRIPT)], env=environment_with_nvidia_smi(system), check=True, timeout=60)
    seen = [(gpu.power.limit_watts, gpu.clocks.application.graphics_mhz) for gpu in gpus(system)]
    assert seen == [(400, 1980), (700, 1410)]


@pytest.mark.parametrize(
    "options",
    [
        {"power_limit": "default", "application_clocks": "default"},
        {"power_limit": "700", "application_clocks": "max", "persist": False},
    ],
)
def test_the_script_goes_when_nothing_is_left_to_set(system, options):
    configure(system, power_limit="400", application_clocks="1593,345")
    configure(system, **options)
    assert {(gpu.power.limit_watts, str(gpu.clocks.application)) for gpu in gpus(system)} == {(700, "2619,1980")}
    assert not system.path(SCRIPT).exists()


def test_a_missing_script_is_written_even_on_a_busy_host(system):
    call_nvidia_smi(system, ["-pl", "400"])
    system.add_process(7, "python", "/dev/nvidia0")
    assert configure(system, power_limit="400")["changed"]
    assert "-pl 400" in system.read(SCRIPT)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"power_limit": "500W"}, "number of watts"),
        ({"application_clocks": "1980"}, "MEMORY,GRAPHICS"),
        ({"gpus": ["0", "2"]}, "no GPU 2. This host has: 0 "),
        (
            {"power_limit": "900", "application_clocks": "2619,1400"},
            "GPU 0, 1: power_limit must be between 200 and 700 W.*The nearest are 2619,1395",
        ),
    ],
)
def test_a_bad_value_stops_every_write(system, options, message):
    with pytest.raises(FleetError, match=message):
        configure(system, persistence_mode=True, require_driver=False, **options)
    assert writes(system) == []


def test_a_driver_without_application_clocks_accepts_only_default(system):
    configure(system, application_clocks="max")
    load_driver(system, "590.48.01")
    with pytest.raises(FleetError, match="driver 590 dropped them"):
        configure(system, application_clocks="max")
    configure(system, application_clocks="default")
    assert (writes(system), system.path(SCRIPT).exists()) == ([], False)


def test_a_write_that_only_seems_to_work_is_caught(system):
    warning = "Treating as warning and moving on."
    system.install(
        "nvidia-smi", lambda arguments: warning if "-pl" in arguments else call_nvidia_smi(system, arguments)
    )
    with pytest.raises(FleetError, match=f"GPU 0: power_limit is still 700 W, not 500 W.*{warning}"):
        configure(system, power_limit="500")
    assert not system.path(SCRIPT).exists()


@pytest.mark.parametrize(
    ("break_driver", "cause"),
    [
        (lambda system: system.programs.clear(), "not installed"),
        (lambda system: system.path("/sys/module/nvidia/version").unlink(), "not loaded"),
        (lambda system: system.write("/sys/module/nvidia/version", "570.172.08"), "differ in version"),
    ],
)
def test_a_silent_driver_is_a_failure_or_a_note(system, break_driver, cause):
    break_driver(system)
    with pytest.raises(FleetError, match=cause):
        configure(system, persistence_mode=True)
    result = configure(system, persistence_mode=True, require_driver=False)
    assert not result["changed"]
    assert cause in result["note"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("rtx3090-525.xml", {"ecc": True}, "RTX 3090 does not support ecc"),
        ("t4-595.xml", {"application_clocks": "max"}, "no application clocks"),
        ("mock-gpu-lost.xml", {"ecc": True}, "lost GPU 0000:0b:00.0"),
    ],
)
def test_refuses_what_a_real_gpu_cannot_do(system, captures, name, options, message):
    system.install("nvidia-smi", (captures / "node" / "smi-xml" / name).read_text())
    with pytest.raises(FleetError, match=message):
        configure(system, **options)


def test_finds_the_highest_clocks_of_a_real_gpu(system, captures):
    system.install("nvidia-smi", (captures / "node" / "smi-xml" / "a100-570.xml").read_text())
    (diff,) = configure(system, check_mode=True, application_clocks="max", persist=False)["diff"]
    assert diff["after"] == "GPU 0 application_clocks: 1215,1410 MHz\n"
