"""The role's units, as systemd reads them."""

import re
import shutil
import subprocess

import pytest
import yaml

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.settings import read_accept_settings
from tests.support.playbooks import PROJECT, run_ansible, run_tasks

pytestmark = pytest.mark.slow
ROLE = PROJECT / "roles/heal_timer"
UNITS = [f"gpufleet-{name}.{kind}" for name in ("heal", "retest") for kind in ("service", "timer")]


def render(directory, checks="ansible.builtin.assert", **variables):
    """The role's checks and its templates. The rest would change this machine."""
    tasks = [
        *({"ansible.builtin.include_vars": str(ROLE / part / "main.yml")} for part in ("defaults", "vars")),
        *(task for task in yaml.safe_load((ROLE / "tasks/main.yml").read_text()) if checks in task),
        *(
            {"ansible.builtin.template": {"src": f"{ROLE}/templates/{unit}.j2", "dest": f"{directory}/{unit}"}}
            for unit in UNITS
        ),
    ]
    (directory / "variables.yml").write_text(yaml.safe_dump(variables))
    return run_tasks(directory, tasks, "-e", f"@{directory}/variables.yml")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units_and_reads_odd_paths_as_they_are(tmp_path):
    run = render(
        tmp_path,
        heal_timer_vault_password_file="/etc/our vault/100%h",
        heal_timer_variable_files=["/srv/$HOME.yml"],
        heal_timer_environment_file="/etc/gpufleet/secrets",
    )
    assert run.status == 0, run.output

    def verify(level):
        argv = ["env", f"SYSTEMD_LOG_LEVEL={level}", "systemd-analyze", "verify", *(tmp_path / unit for unit in UNITS)]
        return subprocess.run(argv, capture_output=True, text=True, check=True)

    assert "gpufleet" not in verify("info").stderr
    retest, heal = sorted({line.strip() for line in verify("debug").stdout.splitlines() if "ansible-playbook" in line})
    for playbook, command in (("heal", heal), ("accept", retest)):
        assert f"gpufleet.cluster.{playbook} --inventory={tmp_path}/inventory.yml" in command
        assert "--vault-password-file=/etc/our vault/100%h" in command
        assert "--extra-vars=@/srv/$$HOME.yml" in command.replace("\\", "")
    # What follows the site's own files wins over them.
    settings = read_accept_settings(dict(re.findall(r"=(accept_\w+)=(\S+)", retest.partition("HOME.yml")[2])))
    assert (settings.level, settings.if_older_than_days, settings.at_most) == ("quick", 7, "5%")


def test_a_relative_path_is_refused(tmp_path):
    run = render(tmp_path, heal_timer_inventories=["inventory.yml"])

    assert run.status != 0
    assert "absolute paths" in run.output


def test_a_retest_without_a_bound_is_refused(tmp_path):
    run = render(tmp_path, heal_timer_retest_at_most="all")

    assert run.status != 0
    assert "heal_timer_retest_at_most must be" in run.output


def test_a_timer_that_could_not_open_the_vault_is_refused(tmp_path):
    site, password = tmp_path / "site", tmp_path / "password"
    (site / "group_vars").mkdir(parents=True)
    (site / "hosts.yml").write_text("gpu_nodes: {hosts: {gpu001: {}}}")
    (site / "group_vars/all.yml").write_text("vault_bmc_password: calvin")
    password.write_text("sesame")
    run_ansible(tmp_path, "ansible-vault", "encrypt", f"--vault-password-file={password}", site / "group_vars/all.yml")
    settings = {"checks": "block", "heal_timer_inventories": [str(site)], "ansible_become": False}

    without = render(tmp_path, **settings)
    with_it = render(tmp_path, **settings, heal_timer_vault_password_file=str(password))

    assert without.status != 0
    assert "heal_timer_vault_password_file" in without.output
    assert with_it.status == 0, with_it.output
