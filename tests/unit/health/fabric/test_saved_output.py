import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import Completed
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import worst_verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.fabric import tool_answers
from lab.light.parts import adapter_tools
from lab.node.adapters import ADAPTERS
from tests.support.fabric_host import briefly, explain


def device(heading, *, below=None, link="32GT/s, Width x16", acs=None):
    lines = [
        "Status: Cap+ 66MHz- UDF-",
        *([f"Bus: primary={heading[:2]}, secondary={below}, subordinate=1a, sec-latency=0"] if below else []),
        "Capabilities: [40] Express (v2) Endpoint, MSI 00",
        "\tLnkCap:\tPort #0, Speed 32GT/s, Width x16, ASPM L1, Exit Latency L1 <4us",
        f"\tLnkSta:\tSpeed {link}",
        *([f"\tACSCtl:\tSrcValid{acs} TransBlk- ReqRedir{acs} CmpltRedir{acs}"] if acs else []),
        "Kernel driver in use: some",
    ]
    return "\n\t".join([heading, *lines]) + "\n\n"


def lspci(gpu_link="32GT/s, Width x16", acs="-"):
    switch = "PCI bridge: Broadcom / LSI PEX890xx PCIe Gen 5 Switch (rev b0)"
    return "".join(
        [
            device("15:01.0 PCI bridge: Intel Corporation Device 352a (rev 04)", below="16"),
            device(f"16:00.0 {switch}", below="17"),
            device(f"17:01.0 {switch}", below="19", acs=acs),
            device(f"17:02.0 {switch}", below="1a", acs="-"),
            device("19:00.0 3D controller: NVIDIA Corporation Device 2330 (rev a1)", link=gpu_link),
            device("1a:00.0 Infiniband controller: Mellanox Technologies MT2910 Family [ConnectX-7]"),
        ]
    )


def ibstat(*states):
    return "".join(
        f"CA 'mlx5_{index}'\n\tCA type: MT4129\n\tSystem image GUID: 0xa088c2030000000{index}\n\tPort 1:\n"
        f"\t\tState: {state}\n\t\tPhysical state: {'Polling' if state == 'Down' else 'LinkUp'}\n"
        f"\t\tRate: {10 if state == 'Down' else 400}\n\t\tLink layer: InfiniBand\n"
        for index, state in enumerate(states)
    )


MLXLINK = adapter_tools.mlxlink(ADAPTERS[0])
NARROW = lspci("32GT/s (ok), Width x8 (downgraded)")
HOT = MLXLINK.replace("52 [", "83 [")
ONE_DOWN = ibstat("Active", "Active", "Down", "Active")
FOUR_RAILS = {"fabric": {"adapters": [f"mlx5_{index}" for index in range(4)], "rate_gbps": 400}}
ONE_GPU = {"gpus": {"count": 1}, "pcie": {"gpus": {"generation": 5, "width": 16}}}
shares_its_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def found(tmp_path):
    def judge(text, profile=None):
        (tmp_path / "saved").write_text(text, errors="replace")
        return explain(tmp_path / "saved", profile).findings

    return judge


CASES = {
    "healthy lspci under a prompt": (f"root@gpu001:~# lspci -vvv\n{lspci()}root@gpu001:~# ", []),
    "lspci without its last newlines": (lspci().rstrip(), []),
    "lspci cut within a heading": (lspci() + "7f:1e.7 System periph", ["unknown could not run: node"]),
    "narrow GPU": (NARROW, ["degraded narrow: 0000:19:00.0"]),
    "narrow GPU alone": (NARROW.split("\n\n")[4], ["degraded narrow: 0000:19:00.0"]),
    "narrow GPU of a guest": (NARROW.split("\n\n")[4].replace("19:00.0", "00:1e.0"), ["unknown unreadable: file"]),
    "idle GPU": (lspci("2.5GT/s (downgraded), Width x16"), ["healthy idle: 0000:19:00.0"]),
    "slow GPU": (lspci("16GT/s (downgraded), Width x16"), ["degraded slow: 0000:19:00.0"]),
    "ACS": (lspci(acs="+"), ["degraded ACS on: switches"]),
    "lspci without root": (
        "19:00.0 3D controller: NVIDIA Corporation Device 2330\n\tCapabilities: <access denied>\n\n",
        ["unknown could not run: node"],
    ),
    "lost GPU": ("19:00.0 3D controller: NVIDIA Corporation GH100 (rev ff)", ["faulty no answer: 0000:19:00.0"]),
    "lost GPU in numbers": ("0000:19:00.0 0302: 10de:2330 (rev ff)\n", ["faulty no answer: 0000:19:00.0"]),
    "a mere list": ("19:00.0 3D controller [0302]: NVIDIA [10de:2330] (rev a1)\n", ["unknown unreadable: file"]),
    "healthy ibstat": ("$ ibstat\n" + ibstat(*["Active"] * 4), []),
    "port down": (ONE_DOWN, ["faulty link down: mlx5_2"]),
    "no subnet manager": (ibstat("Initializing"), ["degraded not active: mlx5_0"]),
    "healthy cable": (f"# mlxlink -d mlx5_0 -m -c --json\n{MLXLINK}# ", []),
    "copper": (MLXLINK.replace("52 [-10..80]", "N/A").replace("1.912,2.044,1.873,2.101 [-8..6]", "0 [0..0]"), []),
    "second of two cables": (f"{MLXLINK}mlx5_3\n{HOT}", ["faulty overheated: port 2"]),
    "warm module": (MLXLINK.replace("52 [", "76 ["), ["degraded hot: the port"]),
    "dim lane": (MLXLINK.replace("2.044", "-12.5"), ["degraded light: the port"]),
    "unused lane": (MLXLINK.replace("2.044", "-40"), []),
    "module fault": (MLXLINK.replace('Fault" : "0', 'Fault" : "1'), ["degraded module fault: the port"]),
    "raw errors": (MLXLINK.replace("3E-9", "2E-4"), ["degraded high error rate: the port"]),
    "odd rate": (MLXLINK.replace("3E-9", "nan"), ["unknown unreadable: the port"]),
    "unplugged": (MLXLINK.replace('"Active"', '"\\u001b[31mPolling\\u001b[0m"'), ["faulty link down: the port"]),
    "mlxlink failed": (MLXLINK.replace('"code" : 0', '"code" : 1'), ["unknown unreadable: the port"]),
    "hot and cut off": (HOT[:600], ["faulty overheated: the port", "unknown unreadable: the port"]),
}


@pytest.mark.parametrize("case", CASES)
def test_saved_output_is_judged(found, case):
    text, expected = CASES[case]
    assert briefly(found(text)) == expected


def test_a_profile_counts_the_devices_unless_lspci_was_asked_for_a_few(found):
    assert briefly(found(lspci(), {"gpus": {"count": 2}})) == ["faulty missing: GPUs"]
    assert found(lspci().split("\n\n")[4], "dell_xe9680") == []


@pytest.mark.parametrize(
    ("text", "profile"), [(lspci(), ONE_GPU), (ibstat(*["Active"] * 4), FOUR_RAILS), (MLXLINK, None)], ids=range(3)
)
@shares_its_file
@given(data=st.data())
def test_healthy_output_that_is_cut_off_within_a_device_is_unknown(found, text, profile, data):
    cut = text[: data.draw(st.integers(1, len(text)))]
    last_line = cut.rstrip().rpartition("\n")[2]
    may_be_whole = "driver in use: s" in last_line or last_line.endswith(": InfiniBand") or last_line == "}"
    assert may_be_whole or worst_verdict(found(cut, profile)).value == "unknown"


@pytest.mark.parametrize(("text", "profile"), [(NARROW, ONE_GPU), (ONE_DOWN, FOUR_RAILS), (HOT, None)], ids=range(3))
@shares_its_file
@given(data=st.data())
def test_no_cut_turns_a_fault_healthy(found, text, profile, data):
    assert worst_verdict(found(text[: data.draw(st.integers(0, len(text)))], profile)).value in ("faulty", "unknown")


def mutated(text):
    places = st.integers(0, len(text))
    return st.builds(lambda at, gap, junk: text[:at] + junk + text[at + gap :], places, st.integers(0, 40), st.text())


@pytest.mark.parametrize("text", [NARROW, ONE_DOWN, HOT], ids=range(3))
@shares_its_file
@given(data=st.data())
def test_mutated_output_raises_nothing_unexpected(found, text, data):
    assert not any("Unexpected" in finding.message for finding in found(data.draw(mutated(text)), "dell_xe9680"))


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (lambda answer: tool_answers.parse_flint(answer.stdout), adapter_tools.flint(ADAPTERS[0])),
        (tool_answers.parse_linkx, adapter_tools.linkx(ADAPTERS[0])),
        (tool_answers.parse_fi_info, adapter_tools.fi_info(ADAPTERS[0])),
    ],
    ids=["flint", "linkx", "fi_info"],
)
@given(data=st.data())
def test_a_tool_s_answer_is_read_rightly_or_refused(parse, text, data):
    def read(printed):
        return parse(Completed(("tool",), 0, printed))

    whole = read(text)
    with contextlib.suppress(FleetError):
        read(data.draw(mutated(text) | st.text()))
    with contextlib.suppress(FleetError):
        assert read(text[: data.draw(st.integers(0, len(text)))]) == whole


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("47.0.h100.all.active.0", []),
        ("47.0.h100.all.active.2", []),
        ("47.0.h100.some.down.0", []),
        ("47.0.h100.some.down.1", ["faulty link down: mlx5_5", "faulty link down: mlx5_11"]),
        ("39.0.a100.failed.ibpanic.exit-255.0", ["unknown could not run: node"]),
    ],
)
def test_real_ibstat_gets_its_verdict(captures, name, expected):
    assert briefly(explain(captures / "fabric" / "ibstat" / f"ibstat.{name}").findings) == expected


@pytest.mark.parametrize("profile", [None, "dell_xe9680", "hgx_h100"])
def test_a_real_dell_is_healthy_despite_its_downgraded_links_and_acs(captures, profile):
    explanation = explain(captures / "node" / "lspci" / "dell-h100x8-vvv.txt", profile)
    assert (explanation.kinds, explanation.findings) == (["lspci -vvv"], [])


def test_faults_written_into_a_real_dell_are_found(captures, found):
    before, heading, after = (captures / "node" / "lspci" / "dell-h100x8-vvv.txt").read_text().partition("\n4d:00.0 ")
    narrow = before + heading + after.replace("Width x16 (ok)", "Width x8 (downgraded)", 1)
    assert briefly(found(narrow, "dell_xe9680")) == ["faulty narrow: 0000:4d:00.0"]
    assert briefly(found(before + "\n", "dell_xe9680")) == ["unknown could not run: node"]
    assert found(before + heading + after.rstrip()) == []


def test_a_real_list_of_devices_is_judged_by_a_profile_alone(captures):
    path = captures / "node" / "lspci" / "a100-nn.txt"
    assert "nothing to judge" in explain(path).findings[0].message
    assert explain(path, "hgx_a100").findings == []
    assert briefly(explain(path, {"gpus": {"count": 8, "nvswitches": 12}}).findings) == ["faulty missing: NVSwitches"]


def test_real_flint_output_is_read(captures):
    text = (captures / "fabric" / "flint" / "flint_query.txt").read_text()
    assert tool_answers.parse_flint(text) == {"flashed": "24.35.2000", "running": "24.35.2000"}


def test_no_capture_of_another_kind_is_claimed(captures):
    files = [path for family in ("node", "fabric") for path in (captures / family).glob("*/*") if path.is_file()]
    assert {path.parent.name for path in files if explain(path).kinds} == {"lspci", "ibstat"}


def test_virtual_functions_in_ibstat_hide_no_rail_that_is_down(found):
    functions = ibstat(*["Active"] * 2).replace("mlx5_", "mlx5_1").replace("MT4129", "MT4126")
    assert briefly(found(ONE_DOWN + functions)) == ["faulty link down: mlx5_2"]


def test_virtual_functions_in_lspci_are_not_counted_as_adapters(found):
    function = device("1a:00.1 Infiniband controller: Mellanox Technologies ConnectX Family mlx5Gen Virtual Function")
    assert briefly(found(lspci() + function, {"fabric": {"count": 2}})) == ["faulty missing: adapters"]
