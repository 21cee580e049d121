"""The files that the hosts get. The lab's scenario runs them."""

import os
import shlex
import subprocess
from dataclasses import replace

import pytest
import yaml

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.service_hosts import ServiceHost
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._monitoring import grafana, journals, readers, server
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._monitoring.places import JOURNALS, listener
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._monitoring.settings import ServerSettings
from tests.support.monitoring import run_tool

SETTINGS = ServerSettings("30s", "30d", 1 << 30, "127.0.0.1", True, 64 << 20, "https://apt.grafana.com")


def file_of(component, ending):
    (file,) = [each for each in component["files"] if each["path"].endswith(ending)]
    return file.get("content") or file["secret_content"]


@pytest.mark.parametrize(
    ("address", "chosen", "listens"),
    [
        ("10.0.1.5", None, "10.0.1.5:1"),
        ("fd00::5", None, "[fd00::5]:1"),
        ("gpu001.example.org", None, "0.0.0.0:1"),
        ("8.8.4.4", None, "0.0.0.0:1"),
        ("8.8.4.4", "10.0.1.5", "10.0.1.5:1"),
    ],
)
def test_a_service_listens_on_the_hosts_private_address_alone(address, chosen, listens):
    assert listener(ServiceHost("gpu001", address), chosen).at(1) == listens


@pytest.mark.parametrize(
    ("read", "value"), [(readers.ip_address, "a b"), (readers.duration, "30"), (readers.journal_size, "8M")]
)
def test_a_setting_that_no_service_would_take_is_refused_by_name(read, value):
    with pytest.raises(FleetError, match="the_setting"):
        read(value, "the_setting")


@pytest.mark.parametrize("own", [None, {"receivers": [{"name": "on_call", "webhook_configs": [{"url": "http://a/"}]}]}])
def test_a_receiver_alone_completes_alertmanagers_configuration(own):
    config = file_of(server.alertmanager(replace(SETTINGS, alertmanager_config=own)), "alertmanager.yml")

    assert run_tool("amtool", "check-config", input=config).returncode == 0
    assert yaml.safe_load(config)["route"]["group_by"] == ["alertname"]
    assert ("http://a/" in config) == bool(own)


def test_grafana_gets_its_password_as_it_is_and_in_no_open_file():
    password = 'a "b" \\c'
    component = grafana.grafana(SETTINGS, password)

    assert f"GF_SECURITY_ADMIN_PASSWORD={password}" in shlex.split(file_of(component, "grafana.env"), comments=True)
    assert "PASSWORD" not in "".join(file.get("content", "") for file in component["files"])
    (provider,) = yaml.safe_load(file_of(component, "dashboards/gpufleet.yaml"))["providers"]
    assert grafana.dashboards()["owned_directories"] == [provider["options"]["path"]]


def test_a_host_that_floods_loses_only_its_own_oldest_files(tmp_path):
    flooding = [f"remote-10.0.0.1@{number}.journal" for number in range(6)]
    others = ["remote-10.0.0.1.journal", "remote-10.0.0.10.journal", "remote-10.0.0.10@0.journal"]
    for age, name in enumerate([*flooding, *others]):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    script = file_of(journals.collector(ServiceHost("head", "10.0.0.9"), 64 << 20), "trim-journals")

    subprocess.run(["bash", "-c", script.replace(JOURNALS, str(tmp_path))], check=True)

    assert {path.name for path in tmp_path.iterdir()} == {*flooding[:3], *others}
