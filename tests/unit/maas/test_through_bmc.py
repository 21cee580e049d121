"""The MAAS stand-in powers a server through the BMC stand-in, over real HTTPS."""

import pytest

from lab.bmc import BmcSpec, SimulatedBmc
from lab.maas import MaasSpec, SimulatedMaas
from tests.support.maas import API_KEY, BMC_PASSWORD, QUICK, SSH_KEY, Server, Site
from tests.support.waiting import wait_until


class ServerWithBmc(Server):
    def __init__(self, maas):
        super().__init__(1)
        self.maas = maas
        self.bmc = SimulatedBmc(BmcSpec(password=BMC_PASSWORD, mac=self.mac, post_seconds=0.01, powered_on=True), self)
        self.bmc.start()
        self.bmc_address = f"https://127.0.0.1:{self.bmc.port}"

    def boot(self, target):
        if target == "Pxe":
            self.maas.network_boot(self.mac, self)

    def cut_power(self):
        pass

    def power_off(self):
        self.bmc.os_powered_off()


class SiteWithBmc(Site):
    def __init__(self):
        self.maas = SimulatedMaas(MaasSpec(API_KEY, subnet="10.77.0.0/16", ssh_keys=[SSH_KEY], **QUICK))
        self.maas.start()
        self.url = f"http://127.0.0.1:{self.maas.port}"
        self.server = ServerWithBmc(self.maas)
        self.servers = [self.server]


@pytest.fixture
def site():
    site = SiteWithBmc()
    yield site
    site.maas.stop()
    site.server.bmc.stop()


@pytest.mark.parametrize("system_id", ["System.Embedded.1", None])
def test_a_server_is_deployed_and_released_through_its_bmc(site, system_id):
    bmc = site.server.bmc

    assert site.run(bmc_system_id=system_id).failed == {}
    wait_until(lambda: len(bmc.resets) == 3, "the BMC's log")
    assert (bmc.resets, bmc.boots, bmc.power_state) == (["ForceOff", "On", "On"], ["Pxe", "Pxe"], "On")
    assert len(site.server.installations) == 1

    assert site.run("released").failed == {}
    assert bmc.power_state == "Off"


def test_a_wrong_password_fails_commissioning_after_one_login_and_the_right_one_mends_it(site):
    reason = site.run(bmc_password="mistyped").failed["gpu001"]

    assert "Failed commissioning" in reason
    assert "status code: 401" in reason
    assert (site.server.bmc.failed_logins, site.server.bmc.resets) == (1, [])
    assert site.run().failed == {}


def test_a_dead_bmc_fails_commissioning(site):
    site.server.bmc.plant("dead")

    assert "Failed talking to node's BMC" in site.run().failed["gpu001"]
