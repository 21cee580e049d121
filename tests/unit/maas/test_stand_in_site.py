"""The stand-in's site objects against the replies recorded from MAAS 3.4.10."""

import json

import pytest
import requests

from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.client import RefusedError
from tests.support.maas import oauth_header

NOTES = ("subnet", "subnet again", "dhcp before range", "range", "range again", "dhcp no rack", "dhcp", "importing")
OWN_TO_EACH_MAAS = ("id", "resource_uri")


def as_recorded(ours, real):
    """We may leave fields out, but each that we have is MAAS's."""
    if not isinstance(ours, dict):
        return ours == real
    return all(key in OWN_TO_EACH_MAAS or (key in real and as_recorded(ours[key], real[key])) for key in ours)


def test_a_fresh_stand_in_answers_the_recorded_site_requests_as_maas_did(captures, make_site):
    site = make_site(fresh=True)
    recorded = json.loads((captures / "metal/maas/exchanges-3.4.10.json").read_text())
    exchanges = {exchange["note"]: exchange for exchange in recorded}

    with requests.Session() as session:
        session.trust_env = False
        for exchange in map(exchanges.get, NOTES):
            url = f"{site.url}/api/2.0/{exchange['path']}"
            reply = session.request(exchange["method"], url, data=exchange["form"], headers=oauth_header(), timeout=30)

            assert reply.status_code == exchange["status"], exchange["note"]
            assert as_recorded(reply.json(), exchange["body"]), (exchange["note"], reply.text)


def test_a_vlan_is_addressed_by_its_tag_and_not_by_its_id(site):
    vlan = site.client().read("subnets/")[0]["vlan"]

    with pytest.raises(RefusedError, match="404"):
        site.client().submit("PUT", f"fabrics/{vlan['fabric_id']}/vlans/{vlan['id']}/", {"dhcp_on": False})
