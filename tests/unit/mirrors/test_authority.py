import datetime
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.service_hosts import ServiceHost
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors import authority
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.authority import Authority

HOST = ServiceHost("head01", "10.0.0.1")


def test_runs_that_start_at_once_get_the_same_certificates_and_only_the_owner_can_read_them(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        issued = set(pool.map(lambda _: Authority(tmp_path).identity_of(HOST).pem, range(16)))

    assert len(issued) == 1
    assert [path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.pem")] == [0o600, 0o600]


def test_a_host_gets_a_new_certificate_for_a_new_address_a_new_authority_or_age(tmp_path, monkeypatch):
    moved = ServiceHost("head01", "head01.example")
    issued = [Authority(tmp_path).identity_of(host).pem for host in (HOST, moved)]
    (tmp_path / "mirrors/authority.pem").unlink()
    issued.append(Authority(tmp_path).identity_of(moved).pem)
    later = authority._now() + datetime.timedelta(days=4 * 365)
    monkeypatch.setattr(authority, "_now", lambda: later)
    issued.append(Authority(tmp_path).identity_of(moved).pem)

    assert len(set(issued)) == 4


def test_check_mode_stores_nothing(tmp_path):
    assert "BEGIN CERTIFICATE" in Authority(tmp_path / "state", check_mode=True).identity_of(HOST).pem
    assert not (tmp_path / "state").exists()


def test_a_damaged_authority_is_not_replaced(tmp_path):
    Authority(tmp_path)
    (tmp_path / "mirrors/authority.pem").write_text("half")

    with pytest.raises(FleetError, match="is damaged"):
        Authority(tmp_path)
