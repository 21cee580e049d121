"""The MAAS client and the HTTP beneath it."""

import socketserver
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.client import (
    MaasClient,
    RefusedError,
    UnavailableError,
)
from lab.bmc.certificate import Certificate
from tests.support.maas import API_KEY

SECRET = API_KEY.split(":")[2]


def whoami(url, key=API_KEY, **options):
    return MaasClient(url, key, **options).read("users/", op="whoami")["username"]


def reply(status, body="", **headers):
    lines = [f"HTTP/1.0 {status} X", *(f"{name.replace('_', '-')}: {value}" for name, value in headers.items())]
    return ("\r\n".join(lines) + f"\r\n\r\n{body}").encode()


@contextmanager
def scripted_server(*replies, tls=None):
    """Each connection gets the next reply, which is bytes or an iterable of them."""
    remaining = list(replies)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            length = 0
            while line := self.rfile.readline().strip():
                length = int(line.split()[1]) if line.startswith(b"Content-Length") else length
            self.rfile.read(length)
            answer = remaining.pop(0)
            with suppress(OSError):
                self.wfile.writelines([answer] if isinstance(answer, bytes) else answer)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_address[1]}", remaining
        finally:
            server.shutdown()


@pytest.mark.parametrize("ending", ["", "/", "/MAAS", "/MAAS/", "/MAAS/api/2.0", "/MAAS/api/2.0/", "/api/2.0"])
def test_the_url_may_end_anywhere_on_the_way_to_the_api(site, ending):
    assert whoami(site.url.removesuffix("/MAAS") + ending) == "admin"


@pytest.mark.parametrize(
    ("url", "reason"),
    [("maas:5240", "must start with"), ("http://maas:port", "malformed"), ("http://me:hunter2@maas", "user name")],
)
def test_a_bad_url_is_refused_without_being_repeated(url, reason):
    with pytest.raises(FleetError, match=reason) as raised:
        MaasClient(url, API_KEY)
    assert url not in str(raised.value)


@pytest.mark.parametrize("key", ["consumerkey:tokenkey:wrong", f"consumerkey:other:{SECRET}", SECRET, f"a::{SECRET}"])
def test_a_bad_key_is_reported_without_the_secret_that_maas_gives_away(site, key):
    with pytest.raises(FleetError, match="maas apikey") as raised:
        whoami(site.url, key)
    assert SECRET not in str(raised.value)
    assert len(site.maas.requests) <= 1


def test_clock_skew_is_not_blamed_on_the_key(make_site):
    with pytest.raises(FleetError, match="clock"):
        whoami(make_site(clock_offset_seconds=600).url)


def test_a_certificate_is_verified_unless_that_is_switched_off(make_site, tmp_path):
    certificate = Certificate("maas", "127.0.0.1")
    site = make_site(tls=certificate.context)
    (tmp_path / "ca.pem").write_text(certificate.pem)

    with pytest.raises(FleetError, match=r"not trusted.*maas_ca_path"):
        whoami(site.url)
    with pytest.raises(FleetError, match=r"absent\.pem cannot be loaded"):
        whoami(site.url, ca_path=str(tmp_path / "absent.pem"))
    assert site.maas.requests == []
    assert whoami(site.url, ca_path=str(tmp_path / "ca.pem")) == whoami(site.url, validate_certs=False) == "admin"


def test_a_trusted_certificate_for_another_name_is_refused(make_site, tmp_path):
    certificate = Certificate("elsewhere")
    (tmp_path / "ca.pem").write_text(certificate.pem)

    with pytest.raises(FleetError, match="mismatch"):
        whoami(make_site(tls=certificate.context).url, ca_path=str(tmp_path / "ca.pem"))


def test_the_key_goes_neither_to_a_proxy_nor_after_a_redirect(site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "")
    with (
        scripted_server(reply(301, Location=f"{site.url}/api/2.0/users/")) as (url, _),
        pytest.raises(FleetError, match=f"redirects to {site.url}\\. "),
    ):
        whoami(url)
    assert site.maas.requests == []


@pytest.mark.parametrize("secure", [False, True])
def test_a_reply_that_trickles_for_ever_is_cut_off(secure):
    def trickle():
        yield reply(200)
        while True:
            time.sleep(0.02)
            yield b" "

    with (
        scripted_server(trickle(), tls=Certificate("maas").context if secure else None) as (url, _),
        pytest.raises(UnavailableError, match=r"within 0\.5 s"),
    ):
        whoami(url, timeout=0.5, validate_certs=False)


def test_a_read_outlasts_a_reset_and_a_bad_gateway():
    with scripted_server(b"", reply(502), reply(200, '{"username": "admin"}')) as (url, _):
        assert whoami(url) == "admin"


@pytest.mark.parametrize(
    ("answer", "outcome_unknown", "retry_after"),
    [(b"", True, 0), (reply(504), True, 0), (reply(409, Retry_After=5), False, 5), (reply(503, "no rack"), False, 0)],
)
def test_a_write_is_sent_once_and_says_whether_it_may_have_happened(answer, outcome_unknown, retry_after):
    with scripted_server(answer, reply(200, "{}")) as (url, remaining), pytest.raises(UnavailableError) as raised:
        MaasClient(url, API_KEY).write("POST", "machines/", {"a": "b"})
    assert (raised.value.outcome_unknown, raised.value.retry_after, len(remaining)) == (outcome_unknown, retry_after, 1)


def test_secrets_that_maas_echoes_are_masked():
    echo = reply(400, f'{{"power_parameters": ["hunter2 and {SECRET} are bad."]}}')
    with scripted_server(echo) as (url, _), pytest.raises(FleetError) as raised:
        MaasClient(url, API_KEY).write("PUT", "machines/x/", {}, secrets=["hunter2"])
    assert str(raised.value) == "MAAS answered 400: power_parameters: ******** and ******** are bad."


@pytest.mark.parametrize("status", [200, 404])
def test_another_web_server_is_recognised(status):
    page = reply(status, "<html>", Content_Type="text/html")
    with scripted_server(page) as (url, _), pytest.raises(FleetError, match="is not the MAAS API"):
        whoami(url)


def test_a_server_error_may_pass_for_a_read_and_is_final_for_a_write():
    with scripted_server(*[reply(500, "boom")] * 4) as (url, remaining):
        with pytest.raises(UnavailableError, match="500: boom"):
            whoami(url)
        with pytest.raises(RefusedError, match="500: boom"):
            MaasClient(url, API_KEY).write("POST", "machines/", {})
    assert remaining == []
