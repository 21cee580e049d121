"""Both inventory plugins, through the real Ansible."""

import json

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.support.bmc import simulated_bmcs
from tests.support.maas import API_KEY, BMC_PASSWORD, Site
from tests.support.playbooks import PROJECT, run_ansible
from tests.support.sheets import HEADER, ROWS, as_csv, as_xlsx, with_cell

PASSWORDS = ["a{{ 7*7 }}b", "{% x", "0070", "1e5", "[1,2]", "True"]
VAULT = ("--vault-password-file", "vault-password")


def encrypted(directory, content):
    (directory / "vault-password").write_text("open sesame")
    return VaultLib().encrypt(content, VaultSecret(b"open sesame"))


def configure(directory, kind, **options):
    source = directory / "inventory" / f"site.{kind}.yml"
    source.parent.mkdir(exist_ok=True)
    source.write_text(yaml.safe_dump({"plugin": f"gpufleet.cluster.{kind}", **options}))
    return source


def listed(directory, *arguments, env=None):
    done = run_ansible(
        directory, "ansible-inventory", "-i", "inventory", "--list", "--output", "all.json", *arguments, env=env
    )
    assert done.returncode == 0, done.stdout
    return json.loads((directory / "all.json").read_text())


@pytest.fixture
def site():
    site = Site(count=3)
    site.run()
    site.maas.requests.clear()
    yield site
    site.maas.stop()


def test_passwords_from_an_encrypted_workbook_reach_the_bmcs_unchanged(tmp_path):
    source = configure(
        tmp_path,
        "handover",
        path="servers.xlsx",
        strict=True,
        compose={"factory_password": "bmc_password", "remark": "row['Remark']"},
        groups={"low": "node_unit < 2"},
        keyed_groups=[{"key": "row['Model'] | lower", "prefix": "model"}],
    )
    source.with_name("zz.yml").write_text("model_xe9680: {vars: {bmc_username: root, bmc_validate_certs: false}}")
    (source.parent / "host_vars").mkdir()
    for unit in (0, 4):
        (source.parent / f"host_vars/r1-u{unit:02}.yml").write_text('bmc_password: "{{ factory_password }}"')
    tasks = [
        {"gpufleet.cluster.bmc_info": {"hosts": "{{ ansible_play_hosts }}"}, "register": "read"},
        {"assert": {"that": ["read.hosts | length == 6", "remark | length == 9", "groups.low | length == 2"]}},
    ]
    play = {"hosts": "rack_r1", "run_once": True, "tasks": [{"block": tasks, "delegate_to": "localhost"}]}
    (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))

    with simulated_bmcs() as start:
        bmcs = [start(service_tag=f"LAB000{unit}", password=password) for unit, password in enumerate(PASSWORDS)]
        rows = [
            [bmc.spec.service_tag, f"127.0.0.1:{bmc.port}", bmc.spec.password, "R1", unit, "XE9680", "{{ 1+1 }}"]
            for unit, bmc in enumerate(bmcs)
        ]
        header = ["Service Tag", "iDRAC IP", "Password", "Rack", "U", "Model", "Remark"]
        source.with_name("servers.xlsx").write_bytes(encrypted(tmp_path, as_xlsx([header, *rows])))
        done = run_ansible(
            tmp_path, "ansible-playbook", "-i", "inventory", "-e", f"gpufleet_state_dir={tmp_path}", *VAULT, "play.yml"
        )

    assert done.returncode == 0, done.stdout
    assert [bmc.failed_logins for bmc in bmcs] == [0] * len(bmcs)
    assert "WARNING" not in done.stdout


@pytest.mark.slow
def test_a_server_may_have_the_name_of_its_group(tmp_path):
    configure(tmp_path, "handover", path="../servers.csv")
    (tmp_path / "servers.csv").write_text("Hostname,Role,Rack\nhead,head,R1\n")

    found = listed(tmp_path)

    assert found["head"] == found["rack_r1"] == {"hosts": ["head"]}


def test_a_refused_sheet_ends_the_run_even_without_the_projects_configuration(tmp_path):
    configure(tmp_path, "handover", path="../servers.csv").with_name("head.yml").write_text("head: {hosts: {h1: }}")
    (tmp_path / "servers.csv").write_text(as_csv(with_cell(4, "PXE MAC", "1122334455")))
    (tmp_path / "ansible.cfg").write_text(f"[defaults]\ncollections_path = {PROJECT / 'collections'}")

    done = run_ansible(
        tmp_path, "ansible", "-i", "inventory", "all", "-m", "debug", env={"ANSIBLE_CONFIG": "ansible.cfg"}
    )

    assert done.returncode == 1
    assert "servers.csv, row 4, column D (PXE MAC): This MAC address has 10 of its 12 digits" in done.stdout
    assert "h1 |" not in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"path": "missing.csv"}, "missing.csv cannot be read"),
        ({"path": "locked.csv"}, "no vault password that was given opens it"),
        ({"path": "servers.csv", "host_subent": "10.0.0.0/16"}, "Did you mean host_subnet"),
        ({"path": "servers.csv", "strict": True, "compose": {"x": "{}[bmc_password].y"}}, "Could not set x"),
        ({"path": "twice.csv"}, "gives this name to another serial"),
    ],
)
def test_a_wrong_configuration_is_explained(tmp_path, options, cause):
    source = configure(tmp_path, "handover", **options)
    source.with_name("a.yml").write_text("head: {hosts: {head01: {node_serial: ABC}}}")
    source.with_name("servers.csv").write_text(as_csv([HEADER, *ROWS]))
    source.with_name("twice.csv").write_text(as_csv(with_cell(2, "Hostname", "head01")))
    source.with_name("locked.csv").write_bytes(encrypted(tmp_path, as_csv([HEADER, *ROWS])))

    done = run_ansible(tmp_path, "ansible-inventory", "-i", "inventory", "--list")

    assert done.returncode == 1
    assert cause in done.stdout
    assert "Gehe" not in done.stdout


def test_maas_is_listed_once_and_then_read_from_a_cache_without_secrets(tmp_path, site):
    cache = {"cache": True, "cache_plugin": "ansible.builtin.jsonfile", "cache_connection": str(tmp_path / "cache")}
    source = configure(tmp_path, "maas", url=site.url, read_bmcs=True, compose={"n": "node_mac[-1] | int"}, **cache)
    key = "".join(f"  {line}\n" for line in encrypted(tmp_path, API_KEY).decode().splitlines())
    source.write_text(f"{source.read_text()}api_key: !vault |\n{key}")

    first = listed(tmp_path, *VAULT)
    second = listed(tmp_path, *VAULT)

    assert [request.op or "list" for request in site.maas.requests] == ["list", "power_parameters"]
    assert first == second
    assert first["gpu_nodes"]["hosts"] == first["maas_status_deployed"]["hosts"] == ["gpu001", "gpu002", "gpu003"]
    host = first["_meta"]["hostvars"]["gpu002"]
    assert (host["node_mac"], host["bmc_address"], int(host["n"])) == ("02:aa:00:00:00:02", "bmc2.invalid", 2)
    assert host["ansible_host"] == site.servers[1].address
    (stored,) = (file.read_text() for file in (tmp_path / "cache").iterdir())
    assert "gpu002" in stored
    assert not any(secret in stored for secret in (BMC_PASSWORD, *API_KEY.split(":")))


@pytest.mark.slow
def test_a_changed_filter_or_a_flush_asks_maas_again_and_a_refusal_ends_the_run(tmp_path, site):
    cache = {"cache": True, "cache_plugin": "ansible.builtin.jsonfile", "cache_connection": str(tmp_path / "cache")}
    env = {"MAAS_URL": site.url, "MAAS_API_KEY": API_KEY}
    for names in (["gpu001", "gpu003"], ["gpu002"]):
        configure(tmp_path, "maas", filters={"hostname": names}, **cache)
        assert listed(tmp_path, env=env)["gpu_nodes"]["hosts"] == names

    wrong_key = {**env, "MAAS_API_KEY": "consumerkey:tokenkey:wr0ng-secret"}
    (tmp_path / "play.yml").write_text("- hosts: all")
    done = run_ansible(tmp_path, "ansible-playbook", "-i", "inventory", "--flush-cache", "play.yml", env=wrong_key)

    assert done.returncode == 1
    assert "MAAS refused the API key" in done.stdout
    assert "wr0ng-secret" not in done.stdout


@pytest.mark.slow
def test_both_plugins_are_documented(tmp_path):
    names = ["gpufleet.cluster.handover", "gpufleet.cluster.maas"]

    output = run_ansible(tmp_path, "ansible-doc", "--json", "--type", "inventory", *names).stdout
    shown = json.loads(output[output.index("{") :])

    for name in names:
        for example in yaml.safe_load_all(shown[name]["examples"]):
            assert example.keys() <= shown[name]["doc"]["options"].keys()
