import hashlib
import io
import json
import subprocess
import sys
import tarfile
from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.component.component import Component
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.component.config_files import ConfigFile
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.component.converge import plan_component
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.component.programs import Program
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.component.repositories import (
    CACHED_REPOSITORIES,
    Repository,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.reboot_reasons import reboot_reasons
from tests.support.fake_debian import KilledError, make
from tests.support.playbooks import PROJECT

CONFIG = "/etc/chrony/site.conf"
UNIT = ConfigFile("/etc/systemd/system/chrony.service.d/site.conf", content="[Service]\n")
TIME = Component("time", packages=["chrony"], files=[ConfigFile(CONFIG, content="server a\n")], services=["chrony"])
KEY_URL = "https://a.invalid/key"
ARMOURED_KEY = b"-----BEGIN PGP PUBLIC KEY BLOCK-----\n"


@pytest.fixture(autouse=True)
def _offer_chrony(debian):
    debian.offered["chrony"] = ["4.3-2"]


def converge(system, component):
    change = plan_component(system, component)
    if change:
        make(change)
    return change


def test_a_converged_component_needs_no_change(system, debian):
    converge(system, TIME)

    assert debian.writes == ["install chrony", "enable chrony", "restart chrony"]
    assert plan_component(system, TIME) is None


def test_planning_writes_nothing(system, debian):
    change = plan_component(system, TIME)

    assert [diff.subject for diff in change.diffs] == ["chrony", CONFIG, "chrony", "chrony"]
    assert debian.writes == []
    assert not system.path(CONFIG).exists()


def test_files_are_in_place_before_the_package_starts_its_service(system, debian):
    seen = []
    debian.on_install = lambda: seen.append(system.read(CONFIG))

    converge(system, TIME)

    assert seen == ["server a"]


def test_systemd_is_reloaded_only_when_a_unit_changed(system, debian):
    converge(system, replace(TIME, files=[*TIME.files, UNIT]))
    assert debian.writes.count("daemon-reload") == 1

    converge(system, replace(TIME, files=[ConfigFile(CONFIG, content="server b\n"), UNIT]))
    assert debian.writes.count("daemon-reload") == 1


@pytest.mark.parametrize("write", range(3))
def test_a_killed_change_still_gets_its_reload_command_and_restart(system, debian, write):
    converge(system, TIME)
    system.install("activate", lambda _: debian.record("activate"))
    changed = replace(TIME, files=[UNIT], commands=["activate"])
    debian.writes.clear()
    debian.kill_at_write = write

    with pytest.raises(KilledError):
        converge(system, changed)
    converge(system, changed)

    assert debian.writes[-3:] == ["daemon-reload", "activate", "restart chrony"]
    assert plan_component(system, changed) is None


def test_a_component_with_only_a_service_never_restarts_it_while_it_runs(system, debian):
    debian.running.add("nvidia-fabricmanager")

    converge(system, Component("Fabric Manager", services=["nvidia-fabricmanager"]))

    assert debian.writes == ["enable nvidia-fabricmanager"]


@pytest.mark.parametrize(
    ("component", "disruptive"),
    [
        (Component("a package", packages=["chrony"]), True),
        (Component("a unit", files=[UNIT]), True),
        (Component("enabling", services=["chrony"]), True),
        (Component("a plain file", files=TIME.files), False),
    ],
)
def test_whatever_reloads_systemd_is_disruptive_under_gpu_containers(system, debian, component, disruptive):
    system.write("/sys/module/nvidia/version", "580.95.05")
    assert not plan_component(system, component).disruptive

    debian.container_scopes = ["docker-4f2a.scope loaded active running"]
    assert plan_component(system, component).disruptive == disruptive


def test_installing_a_part_of_systemd_is_disruptive_on_a_gpu_host(system):
    component = Component("journal", packages=["systemd-journal-remote"])
    assert not plan_component(system, component).disruptive

    system.write("/sys/module/nvidia/version", "580.95.05")
    assert plan_component(system, component).summary == "journal, which may upgrade systemd"


def test_a_package_is_not_removed_unless_it_is_named(system, debian):
    debian.installed["ntp"] = "1"
    debian.conflicts["chrony"] = ["ntp"]

    with pytest.raises(FleetError, match="would remove ntp"):
        converge(system, TIME)
    assert debian.writes == []
    assert not system.path(CONFIG).exists()

    converge(system, replace(TIME, replaces=["ntp"]))
    assert list(debian.installed) == ["chrony"]


def test_a_docker_from_elsewhere_is_not_replaced(system):
    system.install("dockerd")

    assert plan_component(system, Component("Docker", packages=["docker.io"], unless_program="dockerd")) is None


def test_a_service_that_does_not_start_is_reported_in_its_own_words(system, debian):
    debian.broken_units.add("chrony")

    with pytest.raises(FleetError, match=r"chrony does not start: bad option on line 3 .*journalctl -u chrony"):
        converge(system, TIME)


def test_json_keeps_the_sites_own_keys_and_null_removes_one(system):
    path = system.write("/etc/docker/daemon.json", '{"data-root": "/raid", "debug": true, "runtimes": {"kata": {}}}')
    ours = ConfigFile("/etc/docker/daemon.json", json={"debug": None, "runtimes": {"nvidia": {"path": "n"}}})

    converge(system, Component("Docker", files=[ours]))

    assert json.loads(path.read_text()) == {"data-root": "/raid", "runtimes": {"kata": {}, "nvidia": {"path": "n"}}}


def test_json_in_another_layout_is_no_change(system):
    system.write("/etc/docker/daemon.json", '{"b":2,   "a":1}').chmod(0o644)

    assert plan_component(system, Component("D", files=[ConfigFile("/etc/docker/daemon.json", json={"a": 1})])) is None


def test_a_secret_stays_out_of_the_diff(system):
    system.write("/etc/token", "old-secret")

    change = plan_component(system, Component("token", files=[ConfigFile("/etc/token", secret_content="new-secret")]))

    assert "-secret" not in repr(change.diffs)


@pytest.mark.parametrize(("mode", "is_shown"), [(0o600, False), (0o644, True)])
def test_what_a_file_held_is_not_shown_when_it_is_opened_to_others(system, mode, is_shown):
    system.write("/etc/options", "old-key")
    system.path("/etc/options").chmod(mode)

    change = plan_component(system, Component("options", files=[ConfigFile("/etc/options", "no key")]))

    assert ("old-key" in repr(change.diffs)) == is_shown


@pytest.mark.parametrize(("adapter", "reasons"), [("mlx5_0", []), ("ibp26s0", ["naming"])])
def test_a_reboot_is_required_only_if_the_path_exists(system, adapter, reasons):
    system.write(f"/sys/class/infiniband/{adapter}/fw_ver")

    converge(system, Component("naming", files=TIME.files, reboot_if_exists="/sys/class/infiniband/[ir][bo]*"))

    assert reboot_reasons(system) == reasons


@pytest.mark.parametrize(("key", "ending"), [(ARMOURED_KEY, "asc"), (b"\x99\x02\x0d", "gpg")])
def test_a_repository_names_its_key_by_the_keys_form(system, debian, key, ending):
    debian.downloads[KEY_URL] = key
    component = Component("r", repositories=[Repository("cuda", "https://a.invalid/cuda", KEY_URL)])

    converge(system, component)

    entry = system.read("/etc/apt/sources.list.d/gpufleet-cuda.list").splitlines()[-1]
    assert entry == f"deb [signed-by=/etc/apt/keyrings/gpufleet-cuda.{ending}] https://a.invalid/cuda /"
    assert plan_component(system, component) is None


def test_a_proxys_error_page_is_not_taken_for_a_key(system, debian):
    debian.downloads[KEY_URL] = b"<html>Please log in</html>"
    repository = Repository("cuda", "https://a.invalid/cuda", KEY_URL)

    with pytest.raises(FleetError, match="is not a signing key"):
        converge(system, Component("r", repositories=[repository]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cuda.list", "deb [signed-by=/usr/share/keyrings/cuda.gpg] https://a.invalid/deb/amd64/ /"),
        ("toolkit.list", "deb [signed-by=/k.gpg] https://a.invalid/deb/$(ARCH) /"),
        ("cuda.sources", "Types: deb\nURIs: http://a.invalid/deb/amd64\nSuites: /"),
    ],
)
def test_a_repository_that_the_host_has_already_is_not_added_again(system, name, text):
    system.write(f"/etc/apt/sources.list.d/{name}", text)
    repository = Repository("cuda", "https://a.invalid/deb/amd64", "https://a.invalid/key")

    assert plan_component(system, Component("r", repositories=[repository])) is None


def test_our_entry_goes_when_somebody_adds_the_same_repository(system, debian):
    debian.downloads[KEY_URL] = ARMOURED_KEY
    component = Component("r", repositories=[Repository("cuda", "https://a.invalid/cuda", KEY_URL)])
    converge(system, component)
    system.write("/etc/apt/sources.list.d/cuda.list", "deb [signed-by=/theirs.gpg] https://a.invalid/cuda /")

    converge(system, component)

    assert [path.name for path in system.path("/etc/apt/sources.list.d").iterdir()] == ["cuda.list"]


def test_a_service_that_must_not_start_twice_in_a_boot_gets_a_reboot(system, debian):
    component = Component("Fabric Manager", services=["nvidia-fabricmanager"], reboot_to_restart=True)
    converge(system, component)
    assert (debian.writes[-1], reboot_reasons(system)) == ("restart nvidia-fabricmanager", [])
    debian.has_run, debian.running, debian.writes = debian.running, set(), []

    converge(system, component)

    assert (debian.writes, reboot_reasons(system)) == ([], ["Fabric Manager"])
    assert plan_component(system, component) is None


def test_finishing_somebodys_interrupted_install_is_disruptive(system):
    system.write("/var/lib/dpkg/updates/0001")

    assert plan_component(system, TIME).disruptive


def test_a_host_with_an_equivalent_package_is_left_alone(system, debian):
    debian.installed["systemd-timesyncd"] = "249"

    assert plan_component(system, replace(TIME, unless_installed=["ntp", "systemd-timesyncd"])) is None


def test_a_line_is_added_to_the_packages_own_file_once(system, debian):
    debian.on_install = lambda: system.read(CONFIG) or system.write(CONFIG, "pool a")
    component = replace(TIME, files=[ConfigFile(CONFIG, line="sourcedir /b")])

    converge(system, component)

    assert system.path(CONFIG).read_text() == "pool a\nsourcedir /b\n"
    assert plan_component(system, component) is None


def test_packages_that_build_modules_are_refused_under_secure_boot(system):
    system.write("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", "\x06\0\0\0\x01")

    with pytest.raises(FleetError, match="Secure Boot is on"):
        plan_component(system, replace(TIME, refuse_secure_boot=True))


def test_a_packages_own_service_is_masked_first_unless_the_host_has_it(system, debian):
    debian.enabled.add("sites-own.service")

    converge(system, Component("time", packages=["chrony"], unwanted_services=["stock.service", "sites-own.service"]))

    assert debian.writes == ["mask stock.service", "install chrony"]


def test_a_reloadable_service_restarts_only_for_a_new_unit(system, debian):
    serving = Component("time", files=[ConfigFile(CONFIG, content="a")], reloadable_services=["chrony"])
    converge(system, serving)
    debian.writes.clear()

    converge(system, replace(serving, files=[ConfigFile(CONFIG, content="b")]))
    converge(system, replace(serving, files=[UNIT]))

    assert debian.writes == ["reload chrony", "daemon-reload", "restart chrony"]


def test_an_owned_directory_loses_the_files_that_are_not_listed(system, debian):
    owning = replace(TIME, owned_directories=["/etc/chrony/"])
    converge(system, owning)
    system.write("/etc/chrony/old.conf", "password")
    system.write("/etc/chrony/deeper/kept", "")

    assert [diff.subject for diff in converge(system, owning).diffs] == ["/etc/chrony/old.conf"]
    assert sorted(path.name for path in system.path("/etc/chrony").iterdir()) == ["deeper", "site.conf"]


def released(debian, name="release/weed", content=b"program"):
    archive, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.addfile(member, io.BytesIO(content))
    debian.downloads["https://a.invalid/weed.tgz"] = archive.getvalue()
    checksum = f"sha256:{hashlib.sha256(archive.getvalue()).hexdigest()}"
    return Component("weed", programs=[Program("/usr/local/bin/weed", "https://a.invalid/weed.tgz", checksum)])


def test_a_program_is_installed_once_for_each_archive(system, debian):
    for content in (b"first", b"second"):
        component = released(debian, content=content)
        converge(system, component)

        assert system.path("/usr/local/bin/weed").read_bytes() == content
        assert plan_component(system, component) is None


def test_an_archive_with_another_checksum_or_without_the_program_installs_nothing(system, debian):
    with pytest.raises(FleetError, match="holds no file called weed"):
        converge(system, released(debian, name="README"))
    expected = released(debian)
    released(debian, content=b"tampered")
    with pytest.raises(FleetError, match="Nothing was installed"):
        converge(system, expected)

    assert not system.path("/usr/local/bin/weed").exists()


@pytest.mark.parametrize(("cached", "scheme"), [("https://a.invalid", "http"), ("https://a.inv", "https")])
def test_a_cached_repository_is_asked_without_tls_and_its_key_with_it(system, debian, cached, scheme):
    system.write(CACHED_REPOSITORIES, f"{cached}\n")
    debian.downloads[KEY_URL] = ARMOURED_KEY

    converge(system, Component("a", repositories=[Repository("a", "https://a.invalid/repo", KEY_URL)]))

    assert system.read("/etc/apt/sources.list.d/gpufleet-a.list").endswith(f"] {scheme}://a.invalid/repo /")


def test_a_secret_of_several_lines_does_not_reach_the_hosts_journal(tmp_path):
    file = {"path": str(tmp_path / "alertmanager.yml"), "secret_content": "user: ada\npassword: hunter2\n"}
    arguments = json.dumps({"ANSIBLE_MODULE_ARGS": {"name": "alerts", "files": [file], "_ansible_check_mode": True}})
    script = (
        "import syslog; syslog.syslog = lambda *words: print(*words)\n"
        "from ansible_collections.gpufleet.cluster.plugins.modules.host_component import main; main()"
    )

    done = subprocess.run(
        [sys.executable, "-c", script], input=arguments, cwd=PROJECT / "collections", capture_output=True, text=True
    )

    assert '"changed": true' in done.stdout, done.stderr
    assert "hunter2" not in done.stdout


def test_a_program_is_downloaded_before_the_guard_is_asked_again_and_installed_after(system, debian):
    change = plan_component(system, released(debian))

    change.prepare()
    assert not system.path("/usr/local/bin/weed").exists()
    debian.downloads.clear()
    change.apply()

    assert system.path("/usr/local/bin/weed").exists()
