"""Addresses, trust, credentials and deadlines."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc import client
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.address import parse_address
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.pins import Pins
from tests.support.bmc import bios, boot, info, power, run


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("10.0.0.7", "https://10.0.0.7:443"),
        (" BMC7.example:8443 ", "https://bmc7.example:8443"),
        ("https://bmc7/redfish/v1/", "https://bmc7:443"),
        ("http://bmc7", "http://bmc7:80"),
        ("fd00::7", "https://[fd00::7]:443"),
        ("[fd00::7]:8443", "https://[fd00::7]:8443"),
    ],
)
def test_every_spelling_of_an_address_is_read(text, url):
    assert parse_address(text).url == url


@pytest.mark.parametrize("text", ["", "bmc7:https", "ftp://bmc7", "10.0.0.7/24", "a b", "https://root:secret@bmc7"])
def test_a_bad_address_is_refused_without_showing_a_password(text):
    with pytest.raises(FleetError) as refusal:
        parse_address(text)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("trust", "advice"),
    [
        ({}, "bmc_pin_new_certs=true"),
        ({"pin": "0" * 64}, "bmc_repin=gpu001"),
        ({"pin": "0" * 64, "may_pin": True}, "bmc_repin=gpu001"),
        ({"ca_path": "/no/such.pem", "may_pin": True}, "/no/such.pem cannot be loaded"),
    ],
)
def test_a_bmc_that_is_not_trusted_gets_no_request(start_bmc, trust, advice):
    bmc = start_bmc()
    assert advice in run(bmc, info(), validate_certs=True, **trust)["msg"]
    assert bmc.requests == []


@pytest.mark.parametrize(("address", "is_trusted"), [("127.0.0.1", True), ("127.0.0.2", False)])
def test_an_authority_vouches_only_for_the_address_in_the_certificate(start_bmc, tmp_path, address, is_trusted):
    bmc = start_bmc()
    bmc.replace_certificate(address)
    (tmp_path / "ca.pem").write_text(bmc.certificate.pem)
    assert ("serial" in run(bmc, info(), validate_certs=True, ca_path=str(tmp_path / "ca.pem"))) == is_trusted


def test_a_certificate_that_changes_during_a_task_is_refused(start_bmc):
    bmc = start_bmc()
    result = run(bmc, power("on"), validate_certs=True, may_pin=True, on_progress=lambda _: bmc.replace_certificate())
    assert "certificate has changed" in result["msg"]
    assert bmc.writes == []


def test_a_stored_pin_is_replaced_only_when_named(tmp_path):
    pins = Pins(tmp_path / "state")
    pins.add({"a:443": "1" * 64, "b:443": "1" * 64})
    pins.add({"a:443": "2" * 64, "b:443": "2" * 64}, replace={"b:443"})
    assert pins.read() == {"a:443": "1" * 64, "b:443": "2" * 64}


def test_a_damaged_pin_is_not_taken_for_no_pin(tmp_path):
    (tmp_path / "bmc_pins.json").write_text('{"version": 1, "sha256": {"a:443": ""}}')
    with pytest.raises(FleetError, match="a:443 has no SHA-256"):
        Pins(tmp_path).read()


def test_a_wrong_password_costs_one_attempt(start_bmc):
    bmc = start_bmc()
    assert "refused the password" in run(bmc, power("on"), password="wrong")["msg"]
    assert (bmc.failed_logins, bmc.open_sessions) == (1, 0)


@pytest.mark.parametrize("step", [info(), power("on"), boot("Pxe"), bios({"NumLock": "Off"}, reboot=True)])
def test_another_serial_fails_with_nothing_written(start_bmc, step):
    bmc = start_bmc(service_tag="7XK2M34")
    assert "7XK2M34, not 7XK2M35" in run(bmc, step, serial="7XK2M35")["msg"]
    assert bmc.writes == []
    assert "failed" not in run(bmc, step, serial="7xk2m34")


@pytest.mark.parametrize("fault", ["hang", "trickle"])
def test_a_bmc_that_does_not_finish_its_answer_costs_one_deadline(start_bmc, fault):
    bmc = start_bmc()
    bmc.plant(fault)
    assert "did not answer within 1 s" in run(bmc, info("all"), timeout=1)["msg"]
    assert len(bmc.requests) <= 1


def test_a_dead_bmc_is_named(start_bmc):
    bmc = start_bmc()
    bmc.plant("dead")
    assert f"127.0.0.1:{bmc.port} cannot be reached" in run(bmc, info())["msg"]


def test_a_busy_bmc_is_asked_again_within_the_deadline(start_bmc, monkeypatch):
    bmc = start_bmc()
    bmc.plant("busy")
    assert "SYS518" in run(bmc, info(), timeout=5)["msg"]

    monkeypatch.setattr(client.Deadline, "pause", lambda *_: bmc.clear("busy"))
    assert run(bmc, info())["health"] == "ok"


def test_proxies_and_netrc_are_ignored(start_bmc, monkeypatch, tmp_path):
    bmc, proxy = start_bmc(), start_bmc()
    (tmp_path / "netrc").write_text("default login root password wrong")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("https_proxy", f"https://127.0.0.1:{proxy.port}")
    monkeypatch.setenv("no_proxy", "")
    assert run(bmc, info())["serial"] == "LAB0001"
    assert proxy.requests == []
