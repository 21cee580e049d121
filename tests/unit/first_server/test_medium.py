"""The medium, as real xorriso makes it, and the program that serves it."""

import socket
import subprocess
from http.client import HTTPConnection

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.autoinstall import KERNEL_ARGUMENTS
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.file_server import asked_range
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.iso import remaster
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.serving import serve, stop_serving
from tests.support import first_server as support
from tests.support.waiting import wait_until
from tests.support.xorriso import xorriso


def build(directory, checksum=None, **image):
    source, medium = support.build_ubuntu_image(directory, **image), directory / "medium.iso"
    remaster(source, checksum or support.sha256(source), medium, {"/gpufleet/user-data": "ours"}, KERNEL_ARGUMENTS)
    return medium


@pytest.mark.usefixtures("xorriso_on_path")
def test_the_medium_keeps_its_boot_loaders_and_asks_for_no_confirmation(tmp_path):
    medium = build(tmp_path)
    files = support.unpack(medium, tmp_path / "files")

    report = xorriso("-indev", medium, "-report_el_torito", "plain")
    entries = {
        words[6]: int(words[-1]) for words in map(str.split, report.splitlines()) if words[2:4] == ["boot", "img"]
    }
    assert entries.keys() == {"BIOS", "UEFI"}
    assert medium.read_bytes()[entries["UEFI"] * 2048 :].startswith(support.EFI_PARTITION)
    kernels = [line.split()[2:] for line in (files / "boot/grub/grub.cfg").read_text().splitlines() if "linux" in line]
    assert kernels == [["autoinstall", r"ds=nocloud\;s=/cdrom/gpufleet/", "---"]] * 2
    assert (files / "gpufleet/user-data").read_text() == "ours"
    subprocess.run(["md5sum", "--check", "--quiet", "md5sum.txt"], cwd=files, check=True)


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        ({"checksum": "0" * 64}, "Download it again"),
        ({"release": 'Ubuntu 24.04.3 LTS "Noble Numbat"'}, "not the live-server image"),
        ({"release": "Ubuntu-Server 20.04.6 LTS"}, "not the live-server image"),
        ({"efi_partition": None}, "would not boot under UEFI"),
    ],
)
@pytest.mark.usefixtures("xorriso_on_path")
def test_a_wrong_image_gives_no_medium(tmp_path, image, reason):
    with pytest.raises(FleetError, match=reason):
        build(tmp_path, **image)

    assert not (tmp_path / "medium.iso").exists()
    assert not (tmp_path / "building").exists()


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("bytes=2-4", range(2, 5)),
        ("bytes=7-", range(7, 10)),
        ("bytes=7-99", range(7, 10)),
        ("bytes=-3", range(7, 10)),
        ("bytes=-99", range(10)),
        ("bytes=10-", range(0)),
        ("bytes=4-2", None),
        ("bytes=0-1,4-5", None),
        (None, None),
    ],
)
def test_ranges_of_ten_bytes(header, expected):
    assert asked_range(header, 10) == expected


@pytest.fixture
def medium(tmp_path):
    file = tmp_path / "install.iso"
    file.write_text("0123456789")
    yield file
    stop_serving(file)


def ask(connection, path, method="GET", **headers):
    connection.request(method, path, headers=headers)
    with connection.getresponse() as reply:
        return reply.status, reply.headers["Content-Range"], reply.read()


def test_only_the_one_file_is_served_at_the_one_address_until_it_is_withdrawn(medium):
    port = support.free_port()
    assert [serve(medium, support.CONTROLLER, port, 60) for _ in range(2)] == [True, False]
    connection = HTTPConnection(support.CONTROLLER, port, timeout=60)

    assert ask(connection, "/install.iso", "HEAD") == (200, None, b"")
    assert ask(connection, "/install.iso") == (200, None, b"0123456789")
    assert ask(connection, "/install.iso", Range="bytes=2-4") == (206, "bytes 2-4/10", b"234")
    assert ask(connection, "/install.iso", Range="bytes=10-") == (416, "bytes */10", b"")
    assert [ask(connection, path)[0] for path in ("/", "/lease.json")] == [404, 404]
    assert not support.is_listening(port, "127.0.77.2")

    stop_serving(medium)
    assert not support.is_listening(port)


def test_the_program_ends_by_itself_when_its_lease_runs_out(medium):
    port = support.free_port()
    serve(medium, support.CONTROLLER, port, 0)

    wait_until(lambda: not support.is_listening(port), "the program to end")


def test_a_port_that_is_taken_is_reported(medium):
    with socket.create_server((support.CONTROLLER, 0)) as other, pytest.raises(FleetError, match="already in use"):
        serve(medium, support.CONTROLLER, other.getsockname()[1], 60)
