"""The files in leases/ were written by ISC dhcpd 4.4.3, dnsmasq 2.90 and Kea 2.2.0, each for the same two clients."""

from pathlib import Path

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.leases import current_leases, read_leases
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError

SAMPLES = Path(__file__).with_name("leases")
WRITTEN_AT = 1798211715
FIRST, SECOND, THIRD = (f"02:00:00:01:00:0{number}" for number in (1, 2, 3))
BOTH = {"192.0.2.10": FIRST, "192.0.2.11": SECOND}
EXPECTED = {"dhcpd.leases": BOTH, "kea.csv": BOTH, "dnsmasq.leases": {"192.0.2.14": FIRST, "192.0.2.15": SECOND}}
HOST = f"host a {{ dynamic; hardware ethernet {THIRD}; fixed-address 192.0.2.30; }}\n"


@pytest.fixture
def read(tmp_path):
    def read(content, now=WRITTEN_AT):
        path = tmp_path / "leases"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return current_leases(read_leases(path), now)

    return read


@pytest.mark.parametrize("name", EXPECTED)
def test_each_servers_file_is_read_until_its_leases_end(read, name):
    text = (SAMPLES / name).read_text()

    assert read(text) == read("\ufeff" + text.replace("\n", "\r\n")) == EXPECTED[name]
    assert read(text, now=WRITTEN_AT + 86400) == {}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_that_is_being_written_never_gives_a_wrong_lease(read, name):
    text = (SAMPLES / name).read_text()

    for cut in range(1, 60):
        assert set() < read(text[:-cut]).items() <= EXPECTED[name].items(), cut


@pytest.mark.parametrize(
    ("name", "appended", "expected"),
    [
        (
            "dhcpd.leases",
            f"lease 192.0.2.10 {{ binding state free; hardware ethernet {FIRST}; }}",
            {"192.0.2.10": None},
        ),
        ("dhcpd.leases", f"lease 192.0.2.10 {{ ends never; hardware ethernet {THIRD}; }}", {"192.0.2.10": THIRD}),
        ("dhcpd.leases", f"lease 192.0.2.9 {{ ends epoch 5; # Then\n hardware ethernet {THIRD}; }}", {}),
        ("dhcpd.leases", HOST, {"192.0.2.30": THIRD}),
        ("dhcpd.leases", HOST + "host a { dynamic; deleted; }", {}),
        ("kea.csv", f"192.0.2.10,{FIRST},,0,1798291715,1,0,0,,0,\n", {"192.0.2.10": None}),
        ("kea.csv", f"192.0.2.10,{FIRST},,80000,1798291715,1,0,0,,2,\n", {"192.0.2.10": None}),
        ("dnsmasq.leases", f"0 {THIRD} 192.0.2.9 * *\nduid 00:01\n0 77 2001:db8::1 * 00:01\n", {"192.0.2.9": THIRD}),
    ],
)
def test_the_last_word_on_an_address_holds(read, name, appended, expected):
    leases = {address: mac for address, mac in {**EXPECTED[name], **expected}.items() if mac}

    assert read((SAMPLES / name).read_text() + appended) == leases


def test_leases_that_keas_clean_up_has_moved_aside_still_count(read, tmp_path):
    header, first, second = (SAMPLES / "kea.csv").read_text().splitlines(keepends=True)
    (tmp_path / "leases.2").write_text(header + first)

    assert read(header + second) == BOTH


@pytest.mark.parametrize(
    "content", ["Serial,MAC\nA,B\n", "address,duid,valid_lifetime\n::1,0,0\n", b"\xff\xfe1\x007\x00"]
)
def test_another_kind_of_file_is_refused_by_name(read, content):
    with pytest.raises(FleetError, match="leases is not a lease file"):
        read(content)
