"""The stand-in against requests and replies recorded from MAAS 3.4.10."""

import json
import re
import time

import pytest
import requests

from lab.maas import MaasSpec, SimulatedMaas, Status
from tests.support.maas import API_KEY, oauth_header

LEFT_OUT = {
    *("subnet", "subnet again", "range", "range again", "dhcp before range", "dhcp no rack", "dhcp"),
    *("tag", "tag again", "tag add", "tag add again"),
    *("workload annotation", "importing"),
}
MAC = "02:00:00:00:00:02"
NEW_MACHINE = {"architecture": "amd64/generic", "commission": "false"}
# The recording holds neither headers nor JSON and multipart bodies.
NOT_RECORDED = {
    "version, no auth": lambda: {"headers": {}},
    "no auth": lambda: {"headers": {}},
    "nonce first use": lambda: {"headers": oauth_header(nonce="once")},
    "nonce reused": lambda: {"headers": oauth_header(nonce="once")},
    "clock 10 min behind": lambda: {"headers": oauth_header(timestamp=time.time() - 600)},
    "raw ampersand": lambda: {"headers": oauth_header(ampersand="&")},
    "create JSON body": lambda: {"json": {**NEW_MACHINE, "hostname": "gpu005", "mac_addresses": "02:00:00:00:00:05"}},
    "create multipart": lambda: {
        "files": {
            name: (None, value)
            for name, value in {**NEW_MACHINE, "hostname": "gpu006", "mac_addresses": "02:00:00:00:00:06"}.items()
        }
    },
    "deploy with JSON body {distro_series: jammy}": lambda: {"json": {"distro_series": "jammy"}},
}
SAME_VALUES = ("hostname", "status", "status_name", "locked", "osystem", "distro_series", "hwe_kernel")
# The region that was recorded could not work this field out.
MISSING_FROM_RECORDING = {"ip_addresses"}


class NoPower:
    """As in the recording, no server ever boots."""

    def power_on(self, parameters):
        pass

    def power_off(self, parameters):
        pass


def shape_differences(ours, real, where="body"):
    """We may leave fields out, but may invent none, nor give one another type."""
    if ours is None or real is None:
        return []
    if type(ours) is not type(real):
        return [f"{where}: {ours!r} against {real!r}"]
    if isinstance(ours, list):
        return shape_differences(ours[0], real[0], f"{where}[0]") if ours and real else []
    if not isinstance(ours, dict):
        return []
    invented = [f"{where}.{key} is invented" for key in ours.keys() - real.keys() - MISSING_FROM_RECORDING]
    return invented + [
        problem for key in ours.keys() & real.keys() for problem in shape_differences(ours[key], real[key], key)
    ]


def without_identifiers(text):
    return re.sub(r"(?<=used: )\w+|\d{10}", "", text)


def replay(maas, exchange):
    path, form = exchange["path"], dict(exchange["form"] or {})
    system_id = "etybsy"
    if machine := maas.machine(MAC):
        system_id = machine.system_id
        path = path.replace("etybsy", system_id).replace("/378/", f"/{machine.interface_id}/")
    form.update({name: ours for name, ours in {"system_id": system_id, "subnet": 1}.items() if name in form})
    options = {"headers": oauth_header(), "data": form, **NOT_RECORDED.get(exchange["note"], dict)()}
    with requests.Session() as session:
        session.trust_env = False
        url = f"http://127.0.0.1:{maas.port}/MAAS/api/2.0/{path}"
        reply = session.request(exchange["method"], url, timeout=30, **options)
    return reply, reply.text.replace(system_id, "etybsy")


@pytest.fixture
def recorded_site():
    maas = SimulatedMaas(MaasSpec(API_KEY, subnet="192.0.2.0/24", release_seconds=600), NoPower())
    maas.start()
    yield maas
    maas.stop()


def test_the_stand_in_answers_the_recorded_requests_as_maas_did(captures, recorded_site):
    exchanges = json.loads((captures / "metal/maas/exchanges-3.4.10.json").read_text())
    assert {exchange["note"] for exchange in exchanges} >= LEFT_OUT

    for exchange in exchanges:
        note, real = exchange["note"], exchange.get("body")
        if edit := re.match(r"status set to (\d+)", note):
            recorded_site.set_status(MAC, Status(int(edit[1])), recorded_site.machine(MAC).owner)
        if edit or note in LEFT_OUT:
            continue
        reply, text = replay(recorded_site, exchange)

        assert reply.status_code == exchange["status"], (note, text)
        assert reply.headers["Content-Type"].split(";")[0] == exchange["content_type"].split(";")[0], note
        if "json" not in exchange["content_type"]:
            assert without_identifiers(text) == without_identifiers(real), note
            continue
        ours = json.loads(text)
        assert shape_differences(ours, real) == [], note
        if isinstance(real, dict) and "fqdn" in real:
            assert {key: ours[key] for key in SAME_VALUES} == {key: real[key] for key in SAME_VALUES}, note
        elif reply.status_code == 400:
            assert ours, note
            assert all(real[field][0].startswith(problems[0]) for field, problems in ours.items()), note
        elif "op=power_parameters" in exchange["path"] or "get_config" in exchange["path"]:
            assert ours == real, note
        elif exchange["path"].startswith("machines/?"):
            assert len(ours) == len(real), note
