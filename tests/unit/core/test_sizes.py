"""Replies, output and files that are too large."""

import contextlib
import gzip
import io
import socketserver
import threading
from dataclasses import replace
from itertools import repeat

import pytest
from requests import Request

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.address import parse_address
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.leases import read_leases
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.transport import Transport
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.trust import Trust
from ansible_collections.gpufleet.cluster.plugins.module_utils._core import commands, http
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.image_names import Image
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.sizes import SizeLimit, TooLargeError
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.connection import FILE, Connection
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.diags import discovery
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.images.places import Source
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.images.upstream import trouble_with
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept import kept_program
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.nccl import table
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.users import authorized_keys
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.users.accounts import Account
from tests.support.tool_output import nccl_log

SMALL = SizeLimit(2**10, "Send less.")
OK = b"HTTP/1.1 200 OK\r\n"
HUGE = OK + b"Content-Length: 99999999999\r\n\r\n"


@contextlib.contextmanager
def serving(answer):
    """`answer` gives the pieces of the reply to a request's first line."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            request, *_ = iter(self.rfile.readline, b"\r\n")
            with contextlib.suppress(OSError):
                self.wfile.writelines(answer(request))

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def get(answer, **options):
    with serving(answer) as url:
        return http.HttpClient(url, **options).send("GET", "/", {}, None, Deadline(60))


def test_the_limit_itself_is_allowed():
    assert SMALL.read(io.BytesIO(bytes(1024)).read) == bytes(1024)
    with pytest.raises(TooLargeError, match=r"^The file is over the limit of 1 KiB\. Send less\.$"):
        SMALL.read(io.BytesIO(bytes(1025)).read, "The file")


def test_a_reply_that_announces_too_much_is_refused_unread_and_may_have_been_carried_out():
    with pytest.raises(http.NoAnswerError, match=r"sent a reply that is over the limit of 1 GiB\. Check") as refused:
        get(lambda _: [HUGE])

    assert refused.value.was_sent


@pytest.mark.parametrize(
    ("header", "piece"),
    [(b"", bytes(4096)), (b"Transfer-Encoding: chunked\r\n", b"1000\r\n" + bytes(4096) + b"\r\n")],
    ids=["plain", "chunked"],
)
def test_a_reply_that_never_ends_is_cut_off(header, piece):
    def answer(_):
        yield OK + header + b"\r\n"
        yield from repeat(piece)

    with pytest.raises(http.NoAnswerError, match="over the limit of 1 KiB"):
        get(answer, limit=SMALL)


@pytest.mark.parametrize("rest", [b"Content-Length: 9\r\n\r\n[]", b"Transfer-Encoding: chunked\r\n\r\n2\r\n[]\r\n"])
def test_a_reply_that_breaks_off_is_not_taken_for_whole(rest):
    with pytest.raises(http.NoAnswerError, match="incomplete"):
        get(lambda _: [OK + rest])


def test_a_registry_s_huge_token_is_named_as_the_trouble():
    def answer(request):
        challenge = f'HTTP/1.1 401 No\r\nWWW-Authenticate: Bearer realm="{url}/token"\r\n\r\n'
        return [HUGE if b"/token" in request else challenge.encode()]

    with serving(answer) as url:
        assert "over the limit of 32 MiB" in trouble_with(Source(url, None, None, None), Image.named("debian"))


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_bmc_s_huge_reply_is_refused_also_when_it_comes_packed(is_packed):
    packed = OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(2**20)) * 33
    with serving(lambda _: [packed if is_packed else HUGE]) as url:
        transport = Transport(parse_address(url), Trust("gpu1"))
        transport.deadline = Deadline(60)
        with pytest.raises(TooLargeError, match=r"BMC at .* is over the limit of 32 MiB"):
            transport.send(Request("GET", url).prepare())


def test_a_huge_lease_file_is_refused(tmp_path):
    with (tmp_path / "leases").open("wb") as file:
        file.truncate(2**36)

    with pytest.raises(TooLargeError, match="leases is over the limit of 256 MiB"):
        read_leases(tmp_path / "leases")


def test_any_program_that_prints_for_ever_is_ended():
    with pytest.raises(commands.TooMuchOutputError, match="yes printed more than the limit of 256 MiB"):
        commands.run(["yes"], 120)


def test_a_saved_discovery_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "SAVED_DISCOVERY", replace(discovery.SAVED_DISCOVERY, most_bytes=2**20))
    (tmp_path / "fabric.gz").write_bytes(gzip.compress(b"#\n" * 2**20))

    with pytest.raises(FleetError, match=r"fabric\.gz: It is over the limit of 1 MiB"):
        discovery.read_saved_discovery(Connection(FILE, path=str(tmp_path / "fabric.gz")))


def test_nccl_s_log_does_not_make_a_table_too_large(monkeypatch):
    monkeypatch.setattr(table, "WHOLE_TEXT", SMALL)

    output = table.parse_blocks([nccl_log("Connected all trees")] * 1000 + ["# Avg bus bandwidth : 480\n"])

    assert output.tables[0].average == 480


@pytest.mark.parametrize(("lines", "kept"), [(0, ""), (4, "0\n1\n2\n3\n"), (9, "0\n1\n[...]\n8\n")])
def test_a_huge_log_of_a_test_loses_its_middle(tmp_path, monkeypatch, lines, kept):
    monkeypatch.setattr(kept_program, "KEPT_OF_EACH_END", 4)
    (tmp_path / "log").write_text("".join(f"{number}\n" for number in range(lines)))

    assert kept_program.ends_of(tmp_path / "log") == kept


def test_a_user_s_huge_file_of_keys_is_refused(system):
    system.write("/home/ada/.ssh/authorized_keys")
    keys = system.path("/home/ada/.ssh/authorized_keys")
    with keys.open("wb") as file:
        file.truncate(2**36)
    ada = Account("ada", keys.stat().st_uid, keys.stat().st_gid, "/home/ada", "/bin/sh", False, "")

    with pytest.raises(FleetError, match="authorized_keys is over the limit of 16 MiB"):
        authorized_keys.read_keys(system, ada)
