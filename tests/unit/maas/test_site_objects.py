"""MAAS's site objects, against a stand-in that starts as `maas init` leaves it."""

from functools import partial

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.client import MaasClient
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.config import Config
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.dhcp import Dhcp
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.images import Images
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.plan import NotYetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.ranges import IpRange
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.repositories import PackageRepository
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.ssh_keys import SshKeys
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.subnets import Subnet
from lab.maas import Fault
from tests.support.maas import API_KEY
from tests.support.maas_server import PUBLIC_KEY
from tests.support.web_server import serving_directory

OWN, ROUTED = "10.77.0.0/16", "10.80.0.0/24"
images = partial(Images, wait_timeout=30, poll_interval=0.01)
POOL = IpRange("10.77.200.1", "10.77.200.100")
WHOLE_SITE = [
    Config({"node_timeout": 60, "ntp_servers": ["a.example", "b.example"], "enable_analytics": "no"}),
    Subnet(OWN, gateway_ip="10.77.0.1", dns_servers=["10.77.0.2", "10.77.0.3"]),
    Subnet(ROUTED, name="row 2", fabric="leaves", vid=80),
    IpRange("10.77.0.1", "10.77.0.20", "reserved", comment="switches"),
    POOL,
    IpRange("10.80.0.100", "10.80.0.200"),
    SshKeys([PUBLIC_KEY]),
    images(["jammy"], architectures=["amd64", "arm64"], source_url="http://mirror.example/images/"),
    PackageRepository(repository_url="http://mirror.example/ubuntu", verify=False),
    PackageRepository("tools", "http://tools.example/apt", distributions=["stable"], components=["main", "extra"]),
    Dhcp(OWN),
    Dhcp(ROUTED, relay_to=OWN),
]


@pytest.fixture
def fresh(make_site):
    return make_site(fresh=True, ssh_keys=[], import_seconds=0.02)


def converge(site, *objects, check_mode=False):
    return [wanted.converge(site.client(), check_mode).changes for wanted in objects]


def vlan_of(site, cidr):
    return next(subnet["vlan"] for subnet in site.client().read("subnets/") if subnet["cidr"] == cidr)


def test_a_fresh_maas_converges_and_a_second_run_writes_nothing(fresh):
    assert all(converge(fresh, *WHOLE_SITE))
    writes = fresh.writes()

    assert not any(converge(fresh, *WHOLE_SITE))
    assert fresh.writes() == writes
    assert vlan_of(fresh, OWN)["primary_rack"] == "kf4rtw"
    routed = vlan_of(fresh, ROUTED)
    assert (routed["fabric"], routed["vid"], routed["relay_vlan"]["dhcp_on"]) == ("leaves", 80, True)
    assert fresh.client().read("maas/", op="get_config", name="enable_analytics") is False


def test_check_mode_foresees_each_change_and_writes_nothing(fresh):
    for wanted in WHOLE_SITE:
        writes = fresh.writes()
        foreseen = wanted.converge(fresh.client(), check_mode=True)
        assert fresh.writes() == writes
        assert foreseen.before != foreseen.after
        assert foreseen == wanted.converge(fresh.client())


def test_lost_replies_cause_no_second_write(fresh, make_site):
    undisturbed = make_site(fresh=True, ssh_keys=[], import_seconds=0.02)
    converge(undisturbed, *WHOLE_SITE)
    fresh.maas.plant(Fault.LOST_REPLIES)

    assert all(converge(fresh, *WHOLE_SITE))
    assert fresh.writes() == undisturbed.writes()


def test_a_write_that_maas_ignores_is_reported_and_not_repeated(fresh):
    class Ignored(MaasClient):
        sent = 0

        def submit(self, *arguments):
            self.sent += 1

    client = Ignored(fresh.url, API_KEY)
    with pytest.raises(FleetError, match="gateway_ip did not read back"):
        Subnet(OWN, gateway_ip="10.77.0.1").converge(client)
    assert client.sent == 1


def test_a_write_that_maas_put_off_is_sent_again_after_the_pause_it_asks_for(fresh, monkeypatch):
    pauses = []
    fresh.maas.plant(Fault.DATABASE_CONFLICT)
    monkeypatch.setattr("time.sleep", lambda seconds: (pauses.append(seconds), fresh.maas.clear("database_conflict")))

    assert converge(fresh, POOL, POOL) == [True, False]
    assert pauses == [5]


def test_what_was_made_can_be_removed(fresh):
    converge(fresh, *WHOLE_SITE)
    removals = [
        Dhcp(ROUTED, "absent"),
        Dhcp(OWN, "absent"),
        IpRange(POOL.start_ip, POOL.end_ip, state="absent"),
        Subnet(ROUTED, "absent"),
        SshKeys([PUBLIC_KEY.replace("operator", "another comment")], "absent"),
        images(["jammy"], "absent"),
        PackageRepository("tools", state="absent"),
    ]

    assert all(converge(fresh, *removals))
    assert not any(converge(fresh, *removals))


HOSTS = {f"gpu{number}": f"10.77.1.{number}" for number in range(1, 9)} | {"named": "", "10.77.9.9": ""}
REFUSALS = {
    r"gpu2 \(10.77.1.2\), .* and 2 more": IpRange("10.77.1.2", "10.77.1.99", static_addresses=HOSTS),
    r"static address of 10.77.9.9": IpRange("10.77.9.1", "10.77.9.99", static_addresses=HOSTS),
    "8 dynamic addresses, but 9 machines": IpRange("10.77.200.1", "10.77.200.8", static_addresses=HOSTS),
    "110 dynamic addresses, but 111": IpRange("10.77.201.1", "10.77.201.10", machines_at_once=111),
    "MAAS has that range already": IpRange("10.77.201.1", "10.77.201.9", static_addresses={"a": "10.77.200.5"}),
    "overlaps the reserved range": IpRange("10.77.0.10", "10.77.0.99"),
    "runs past the end": IpRange("10.80.0.210", "10.80.1.9"),
    "in none of MAAS's subnets": IpRange("10.99.0.1", "10.99.0.9"),
    "is no range": IpRange("10.77.5.9", "10.77.5.1"),
    "start_ip must be an IP address": IpRange("10.77.5", "10.77.5.1"),
    "last dynamic range": IpRange(POOL.start_ip, POOL.end_ip, state="absent"),
    "Did you mean 10.90.0.0/24": Subnet("10.90.0.7/24"),
    "must be a network": Subnet("10.90.0.0"),
    "overlaps 10.77.0.0/16": Subnet("10.77.1.0/24"),
    "gateway 10.78.0.1 is outside": Subnet(OWN, gateway_ip="10.78.0.1"),
    "would cut its machines off": Subnet(OWN, vid=7),
    "Turn that off first": Subnet(OWN, "absent"),
    "No rack controller has an interface": Dhcp(ROUTED),
    "Did you mean maas01": Dhcp(OWN, primary_rack="maas1"),
    "cannot share the VLAN": Dhcp(OWN, relay_to=OWN),
    "Nothing would answer the relay": Dhcp(OWN, relay_to=ROUTED),
    "^SSH key 2 is a private key[^-]*$": SshKeys([PUBLIC_KEY, "-----BEGIN OPENSSH PRIVATE KEY-----\nabc"]),
    "SSH key 1 is not one public key": SshKeys(["~/.ssh/id_ed25519.pub"]),
    "node_timeot is not a valid": Config({"maas_name": "lab", "node_timeot": 5}),
    "must be true or false": Config({"enable_disk_erasing_on_release": "never"}),
    "commissions machines with ubuntu/focal": images(["focal"], "absent"),
    "cannot be removed": PackageRepository(state="absent"),
    "must not hold a user name": PackageRepository(repository_url="http://ada:secret@mirror.example/ubuntu"),
}


def test_what_would_hurt_is_refused_before_any_write(fresh):
    converge(fresh, *WHOLE_SITE)
    writes = fresh.writes()

    for message, wanted in REFUSALS.items():
        with pytest.raises(FleetError, match=message):
            converge(fresh, wanted)
    assert fresh.writes() == writes


def test_a_dynamic_range_may_not_hold_the_gateway(site):
    with pytest.raises(FleetError, match=r"holds the gateway 10\.77\.0\.1"):
        converge(site, IpRange("10.77.0.1", "10.77.0.99"))


def test_a_subnet_with_a_machine_on_it_is_not_removed(site):
    site.run()

    with pytest.raises(FleetError, match=f"in use, such as {site.server.address}"):
        converge(site, Subnet(OWN, "absent"))


def test_an_overlapping_range_is_given_the_new_limits(fresh):
    converge(fresh, POOL, IpRange("10.77.200.50", "10.77.201.50"))

    ranges = fresh.client().read("ipranges/")
    assert [(found["start_ip"], found["end_ip"]) for found in ranges] == [("10.77.200.50", "10.77.201.50")]


def test_dhcp_needs_a_range_and_a_rack(fresh):
    with pytest.raises(NotYetError, match="Add a dynamic range"):
        converge(fresh, Dhcp(OWN))
    converge(fresh, POOL)
    fresh.maas.plant(Fault.RACK_DISCONNECTED)
    with pytest.raises(FleetError, match="No rack controller registered"):
        converge(fresh, Dhcp(OWN, wait_timeout=0))


def test_dhcp_waits_for_the_rack_of_a_new_maas(fresh, monkeypatch):
    converge(fresh, POOL)
    fresh.maas.plant(Fault.RACK_DISCONNECTED)
    monkeypatch.setattr("time.sleep", lambda seconds: fresh.maas.clear(Fault.RACK_DISCONNECTED))

    assert converge(fresh, Dhcp(OWN)) == [True]


def test_dhcp_beside_another_server_needs_consent(fresh):
    class SeesAnotherServer(MaasClient):
        def read(self, path, **query):
            answer = super().read(path, **query)
            if path == "subnets/":
                answer[0]["vlan"]["external_dhcp"] = "10.77.0.254"
            return answer

    converge(fresh, POOL)
    client = SeesAnotherServer(fresh.url, API_KEY)

    with pytest.raises(FleetError, match=r"another DHCP server, 10\.77\.0\.254"):
        Dhcp(OWN).converge(client)
    assert Dhcp(OWN, allow_other_server=True).converge(client).changes


def test_an_image_that_is_listed_but_incomplete_is_waited_for_and_not_imported_twice(make_site):
    slow = make_site(fresh=True, import_seconds=600)

    for _ in range(2):
        with pytest.raises(FleetError, match="still importing"):
            converge(slow, images(["jammy"], wait_timeout=0.05))
    assert {image["name"] for image in slow.client().read("boot-resources/")} == {"ubuntu/focal", "ubuntu/jammy"}
    assert slow.writes().count("import") == 1


def test_an_import_that_began_before_the_selection_is_followed_by_another(make_site):
    site = make_site(fresh=True, import_seconds=0.2)
    site.client().submit("POST", "boot-resources/?op=import", {})

    assert converge(site, images(["jammy"]), images(["jammy"])) == [True, False]


def test_an_import_that_brings_nothing_fails(fresh):
    with pytest.raises(FleetError, match="ended without ubuntu/focal amd64, ubuntu/jammy amd64"):
        converge(fresh, images(["jammy"], source_url="http://mirror.invalid/images/", wait_timeout=1))


def test_a_release_that_the_source_lacks_is_named(fresh):
    with pytest.raises(FleetError, match=r"release jamy has no available images.*Correct the release"):
        converge(fresh, images(["jamy"], wait_timeout=0))


def test_a_secret_setting_is_in_no_plan(fresh):
    converge(fresh, Config({"http_proxy": "http://ada:older@proxy:3128"}))

    plan = Config(secret_settings={"http_proxy": "http://ada:newer@proxy:3128"}).converge(fresh.client())

    assert (plan.before, plan.after) == ({"http_proxy": "(hidden)"}, {"http_proxy": "(hidden, changed)"})
    assert "newer" in fresh.client().read("maas/", op="get_config", name="http_proxy")


@pytest.fixture
def mirror(tmp_path):
    with serving_directory(tmp_path) as url:
        yield f"{url}/ubuntu/"


def test_a_mirror_is_taken_only_once_it_has_universe_of_every_release(fresh, mirror, tmp_path):
    wanted = PackageRepository(repository_url=mirror, releases=["ubuntu/jammy"])

    for release, component in [("focal", "main"), ("focal", "universe"), ("jammy", "main"), ("jammy", "universe")]:
        with pytest.raises(FleetError, match=f"lacks {component} of {release}"):
            converge(fresh, wanted)
        index = tmp_path / f"ubuntu/dists/{release}/{component}/binary-amd64/Packages.gz"
        index.parent.mkdir(parents=True)
        index.touch()

    assert converge(fresh, wanted, wanted) == [True, False]


@pytest.mark.parametrize(("disabled", "left"), [(["universe"], []), (["universe", "multiverse"], ["multiverse"])])
def test_universe_is_enabled_again(fresh, disabled, left):
    fresh.client().submit("PUT", "package-repositories/1/", {"disabled_components": disabled})

    converge(fresh, PackageRepository(repository_url="http://mirror.example/ubuntu", verify=False))

    assert fresh.client().read("package-repositories/")[0]["disabled_components"] == left
