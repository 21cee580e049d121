import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.host.parsers.kernel import parse_task
from tests.support.passes import COULD_NOT_RUN, NEW_YEAR_2026, NOT_APPLICABLE, UNREADABLE, Passes, damaged

CPUS = "/sys/devices/system/cpu"
CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
MC = "/sys/devices/system/edac/mc/mc0"
GIB_IN_KIB = 2**20
SWAPS = "Filename Type Size Used Priority\n"
FILES = {
    f"{CPUS}/present": "0-111,112-223",
    f"{CPUS}/smt/active": "1",
    f"{CPUS}/cpufreq/policy0/scaling_governor": "performance",
    CLOCKSOURCE: "tsc",
    "/proc/meminfo": "MemTotal:  2113425000 kB\nMemAvailable:  900000 kB",
    "/proc/buddyinfo": "Node 0, zone    DMA32 9 9 9 9 0 0 0 0 0 0 0\nNode 0, zone   Normal 900 90 9 0 0 0 0 0 0 0 0",
    "/proc/loadavg": "5000.00 1800.00 1790.00 9/99 1",
    "/proc/swaps": SWAPS,
    "/proc/sys/fs/file-nr": "18432\t0\t9223372036854775807",
    "/proc/sys/kernel/osrelease": "5.15.0-140-generic",
    "/etc/os-release": 'PRETTY_NAME="Ubuntu 22.04.5 LTS"\nID=ubuntu\nVERSION_ID="22.04"',
    "/sys/class/dmi/id/sys_vendor": "Dell Inc.",
    "/sys/class/dmi/id/product_name": "PowerEdge XE9680",
    "/sys/class/dmi/id/product_serial": "7XK1234",
    "/sys/class/dmi/id/bios_version": "2.5.4",
}
NAMES = (
    "cpu_count",
    "memory_size",
    "host_versions",
    "cpu_governor",
    "clocksource",
    "swap",
    "free_memory",
    "memory_fragmentation",
    "load",
    "file_handles",
)


@pytest.fixture
def host(system):
    for path, text in FILES.items():
        system.write(path, f"{text}\n")
    return Passes(system, *NAMES)


def set_memory(system, gib, available_kib=GIB_IN_KIB):
    system.write("/proc/meminfo", f"MemTotal: {round(gib * GIB_IN_KIB)} kB\nMemAvailable: {available_kib} kB\n")


def test_a_host_that_a_job_fills_is_healthy_and_passes_its_own_profile(host):
    assert [host(60) for _ in range(2)] == [[], []]
    assert host.health.facts == {
        "model": "Dell Inc. PowerEdge XE9680",
        "serial": "7XK1234",
        "bios": "2.5.4",
        "kernel": "5.15.0-140-generic",
        "os": "ubuntu 22.04",
        "cpus": "224",
        "memory_gib": "2016",
    }
    assert host.health.seen["host"] == {"cpus": 224, "memory_gib": 2016}
    assert host(profile=host.health.seen) == []


@pytest.mark.parametrize(
    ("present", "smt", "expected"),
    [
        ("0-111", "1", "faulty ticket missing"),
        ("0-111", "0", "degraded fix_config SMT off"),
        ("0-255", "1", "degraded fix_config unexpected"),
    ],
)
def test_half_the_cpus_are_a_setting_only_if_smt_is_off(system, host, present, smt, expected):
    system.write(f"{CPUS}/present", present)
    system.write(f"{CPUS}/smt/active", smt)
    assert Passes(system, "cpu_count")(profile={"host": {"cpus": 224}}) == [expected]


@pytest.mark.parametrize(
    ("gib", "expected"),
    [(2015.5, []), (1946, []), (1945, ["faulty ticket missing"]), (4031, ["degraded fix_config unexpected"])],
)
def test_memory_may_be_five_percent_off(system, host, gib, expected):
    set_memory(system, gib)
    assert host(profile={"host": {"memory_gib": 2048}}) == expected


def test_equal_servers_agree_on_their_memory_and_one_module_less_shows(system, host):
    facts = []
    for gib in (2015.3, 2015.6, 2016.1, 1952.5):
        set_memory(system, gib)
        host()
        facts.append(host.health.facts["memory_gib"])
    assert facts == ["2016", "2016", "2016", "1952"]


@pytest.mark.parametrize("gib", [0.9, 3.6, 7.5, 65, 755.2, 1040])
def test_memory_of_any_size_passes_the_profile_written_from_it(system, host, gib):
    set_memory(system, gib)
    host()
    assert host(profile=host.health.seen) == []


def test_versions_may_be_any_of_those_listed(system, host):
    assert host(profile={"versions": {"kernel": ["6.8.*", "5.15.*"], "os": "Ubuntu 22.04"}}) == []
    assert host(profile={"versions": {"os": "ubuntu 24.04", "bios": "2.6.3"}}) == [
        "degraded fix_config other OS",
        "degraded fix_config other BIOS",
    ]
    system.path("/sys/class/dmi/id/bios_version").unlink()
    assert (host(), host(profile={"versions": {"bios": "2.6.3"}})) == ([], [UNREADABLE])


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (f"{CPUS}/cpufreq/policy7/scaling_governor", "schedutil", ["degraded fix_config not performance"]),
        (f"{CPUS}/cpufreq/policy7/affected_cpus", "", []),
        (f"{CPUS}/cpufreq/policy7/affected_cpus", "7", [UNREADABLE]),
        (CLOCKSOURCE, "kvm-clock", []),
        (CLOCKSOURCE, "acpi_pm", ["degraded fix_config slow"]),
        (CLOCKSOURCE, "", [COULD_NOT_RUN]),
        ("/proc/swaps", f"{SWAPS}/swap.img file 8388604 0 -2", ["degraded fix_config on"]),
        ("/proc/swaps", "", [COULD_NOT_RUN]),
        ("/proc/loadavg", "9.00 9.00 2241.00 9/99 1", ["degraded watch overloaded"]),
        ("/proc/loadavg", "9.00 nan", [COULD_NOT_RUN]),
        ("/proc/sys/fs/file-nr", "900\t0\t1000", ["degraded fix_config near the limit"]),
        ("/proc/meminfo", "MemTotal: 2113425000 kB\nMemAvailable: 9", [COULD_NOT_RUN]),
        ("/proc/buddyinfo", "Node 0, zone   Normal 9 9", [COULD_NOT_RUN]),
    ],
)
def test_each_kernel_file_is_judged(system, host, path, text, expected):
    system.write(path, text)
    assert host() == expected


def test_a_container_is_not_blamed_for_the_swap_and_load_of_its_host(system, host):
    system.write("/proc/swaps", f"{SWAPS}/swap.img file 8388604 0 -2")
    system.write("/proc/loadavg", "9000.00 9000.00 9000.00 9/99 1")
    system.write("/run/systemd/container", "systemd-nspawn")
    assert host() == []


def test_memory_must_stay_exhausted(system, host):
    set_memory(system, 2015, available_kib=50_000)
    assert (host(), host(4), host(1)) == ([], [], ["degraded restart_job exhausted"])


def test_fragmentation_counts_only_when_much_is_free_and_it_lasts(system, host):
    system.write(
        "/proc/buddyinfo",
        "Node 0, zone Normal 9000000 0 0 0 0 0 0 0 0 0 0\nNode 1, zone Normal 9000000 0 0 0 0 0 0 0 0 0 900",
    )
    assert (host(), host(30)) == ([], ["degraded fix_config fragmented"])
    assert "NUMA node 0" in host.said


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_kernel_file_crashes_nothing(system, host, data):
    path = data.draw(st.sampled_from(sorted(FILES)))
    system.write(path, data.draw(damaged(FILES[path])))
    host(profile={"host": {"cpus": 224, "memory_gib": 2048}})
    system.write(path, FILES[path])


def count_errors(system, corrected, uncorrected=0, unplaced=0):
    system.write(f"{MC}/dimm0/dimm_label", "A1")
    for prefix, extra in (("dimm0/dimm_", 0), ("", unplaced)):
        system.write(f"{MC}/{prefix}ce_count", str(corrected + extra))
        system.write(f"{MC}/{prefix}ue_count", str(uncorrected))


@pytest.fixture
def edac(system):
    return Passes(system, "memory_errors")


def test_corrected_errors_count_by_their_growth_in_a_day(system, edac):
    assert edac() == NOT_APPLICABLE
    seen = []
    for corrected, minutes in ((5000, 1), (5009, 1), (5010, 1), (5010, 25 * 60)):
        count_errors(system, corrected)
        seen.append(edac(minutes))
    assert seen == [[], [], ["degraded ticket corrected"], []]


def test_errors_that_name_no_module_count_for_their_controller(system, edac):
    count_errors(system, 0)
    edac()
    count_errors(system, 0, unplaced=50)
    assert edac() == ["degraded ticket corrected"]
    assert "memory controller mc0" in edac.said


def test_one_uncorrected_error_is_a_fault_and_again_in_a_later_boot(system, edac):
    count_errors(system, 0, uncorrected=1)
    assert edac() == ["faulty ticket uncorrected"]
    edac.acknowledge()
    assert edac() == []
    edac.boot_id = "second"
    assert edac() == ["faulty ticket uncorrected"]


def test_an_unreadable_counter_is_not_zero(system, edac):
    count_errors(system, 0, uncorrected="")
    assert edac() == [UNREADABLE, UNREADABLE]


def add_task(system, pid, state, switches=5, started=70, flags=4194560, threads=1, wchan="rpc_wait", under="/proc"):
    stat = f"{pid} (a) b (c) {state} 1 1 1 0 -1 {flags} 9 0 0 0 55 110 0 0 20 0 {threads} 0 {started} 0 0"
    system.write(f"{under}/{pid}/stat", stat)
    system.write(f"{under}/{pid}/status", f"voluntary_ctxt_switches:\t{switches}\nnonvoluntary_ctxt_switches:\t2\n")
    system.write(f"{under}/{pid}/wchan", wchan)


@pytest.fixture
def processes(system):
    add_task(system, 1, "S")
    return Passes(system, "stuck_processes", "zombies")


def test_a_process_that_stands_still_for_five_minutes_is_stuck(system, processes):
    add_task(system, 90, "D")
    assert (processes(), processes(5), processes(1)) == ([], [], ["faulty reboot stuck"])
    assert "a) b (c (pid 90) has waited in rpc_wait" in processes.said


@pytest.mark.parametrize("change", [{"switches": 6}, {"started": 71}], ids=["makes progress", "another with its pid"])
def test_a_process_that_is_only_often_in_state_d_is_not_stuck(system, processes, change):
    add_task(system, 90, "D")
    processes()
    add_task(system, 90, "D", **change)
    assert processes(10) == []


@pytest.mark.parametrize("traits", [{"flags": 0x208040}, {"wchan": "__refrigerator"}], ids=["kernel thread", "paused"])
def test_some_tasks_rest_in_state_d(system, processes, traits):
    add_task(system, 90, "D", **traits)
    assert (processes(), processes(10)) == ([], [])


def test_a_job_that_waits_for_its_own_core_dump_is_not_stuck(system, processes):
    add_task(system, 90, "D", wchan="do_exit")
    system.write("/proc/90/status", f"CoreDumping:\t1\n{system.read('/proc/90/status')}")
    assert (processes(), processes(10)) == ([], [])


def test_a_killed_job_whose_thread_is_stuck_is_found(system, processes):
    add_task(system, 90, "Z", threads=2)
    add_task(system, 93, "D", under="/proc/90/task")
    assert (processes(), processes(10)) == ([], ["faulty reboot stuck"])


def test_zombies_count_only_as_a_pile(system, processes):
    for pid in (90, 91, 92):
        add_task(system, pid, "Z")
    assert processes() == []
    assert processes(thresholds={"zombies": {"most": 2}}) == ["degraded restart_job pile-up"]


def test_this_very_process_is_read_as_the_kernel_knows_it():

    task = parse_task(Path("/proc/self/stat").read_text())
    assert (task.pid, task.parent, task.is_of_the_kernel) == (os.getpid(), os.getppid(), False)


def leave_record(system, path, days_ago=1, text="Panic#1 Part1\n"):
    moment = NEW_YEAR_2026 - days_ago * 86400
    os.utime(system.write(path, text), (moment, moment))


@pytest.fixture
def panics(system):
    system.write("/proc/self/mounts", "/dev/sda2 / ext4 rw 0 0\n")
    return Passes(system, "kernel_panics")


@pytest.mark.parametrize(
    ("path", "traits", "counts"),
    [
        ("/sys/fs/pstore/dmesg-erst-7012", {}, True),
        ("/var/lib/systemd/pstore/1767/001/dmesg.txt", {}, True),
        ("/var/crash/202512310900/dump.202512310900", {}, True),
        ("/var/crash/202512310900/dump.202512310900", {"days_ago": 8}, False),
        ("/var/crash/_usr_bin_python3.10.1000.crash", {}, False),
        ("/sys/fs/pstore/console-ramoops-0", {}, False),
        ("/sys/fs/pstore/dmesg-efi-176", {"text": "Shutdown#1 Part1\n"}, False),
    ],
)
def test_only_a_recent_crash_of_the_kernel_counts(system, panics, path, traits, counts):
    leave_record(system, path, **traits)
    assert panics() == ["degraded watch crashed"] * counts


def test_an_acknowledged_crash_is_gone_until_the_next(system, panics):
    leave_record(system, "/var/crash/1/vmcore", days_ago=2)
    panics()
    panics.acknowledge()
    assert panics() == []
    leave_record(system, "/var/crash/2/vmcore")
    assert panics() == ["degraded watch crashed"]


def test_dumps_on_a_file_server_are_left_alone(system, panics):
    system.write("/proc/self/mounts", "/dev/sda2 / ext4 rw 0 0\nfiler:/crash /var/crash nfs rw 0 0\n")
    leave_record(system, "/var/crash/1/vmcore")
    assert panics() == []


def test_a_placeholder_is_not_given_as_the_hosts_serial(host, system):
    system.write("/sys/class/dmi/id/product_serial", "To Be Filled By O.E.M.\n")

    assert host() == []
    assert "serial" not in host.health.facts
