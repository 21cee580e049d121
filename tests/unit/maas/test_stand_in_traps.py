"""Habits of MAAS that the recording does not show, and on which the lab and the other tests rely."""

from http.client import HTTPConnection
from unittest.mock import Mock

import pytest

from lab.maas import Status
from tests.support.maas import API_KEY, oauth_header
from tests.support.waiting import wait_until


def get(site, path, key=API_KEY):
    connection = HTTPConnection("127.0.0.1", site.maas.port, timeout=30)
    try:
        connection.request("GET", f"/MAAS/api/2.0/{path}", headers=oauth_header(key))
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_a_wrong_secret_is_answered_with_the_right_one(site):
    status, body = get(site, "machines/", key="consumerkey:tokenkey:wrong")

    assert status == 401
    assert API_KEY.split(":")[2] in body


def test_an_unknown_filter_and_an_endless_url_are_refused(site):
    assert get(site, "machines/?limit=5")[0] == 400
    assert get(site, "machines/?" + "id=abcdef&" * 1000)[0] == 414


@pytest.mark.parametrize(
    ("status", "order"),
    [(Status.READY, "power_off"), (Status.BROKEN, "power_off"), (Status.DEPLOYED, "boot_from_disk")],
)
def test_a_stray_network_boot_installs_nothing(site, status, order):
    site.run("enlisted")
    site.maas.set_status(site.server.mac, status)
    server = Mock()

    site.maas.network_boot(site.server.mac, server)

    assert [call[0] for call in wait_until(lambda: server.method_calls, "an order")] == [order]
    assert site.machine.status is status


def test_a_server_that_cannot_install_fails_its_deployment(site):
    site.server.install = Mock(side_effect=OSError("disk full"))

    assert "Installation failed: disk full" in site.run().failed["gpu001"]
