"""Run tasks through the real ansible-playbook."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

PROJECT = Path(__file__).resolve().parents[2]
# `make test-all` points this at other versions of ansible-core.
ANSIBLE_BIN = Path(os.environ.get("GPUFLEET_ANSIBLE_BIN", Path(sys.executable).parent))


@dataclass
class Run:
    status: int
    output: str
    results: dict
    """What the tasks registered, by name."""


def ansible_environment(directory, **extra):
    """An environment in which Ansible reads the project's configuration and writes only under `directory`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    return {
        **inherited,
        "ANSIBLE_CONFIG": str(PROJECT / "ansible.cfg"),
        "ANSIBLE_HOME": str(directory / "ansible-home"),
        "ANSIBLE_REMOTE_TMP": str(directory / "ansible-home" / "remote"),
        "ANSIBLE_NOCOLOR": "1",
        "LC_ALL": "C.UTF-8",
        **extra,
    }


def showing_all_if_verbose(arguments):
    """ansible.cfg hides a task that changed nothing at any verbosity, and a search for secrets must see that too."""
    return {"ANSIBLE_DISPLAY_OK_HOSTS": "true"} if "-vvv" in arguments else {}


def run_ansible(directory, program, *arguments, env=None, timeout=300):
    return subprocess.run(
        [ANSIBLE_BIN / program, *map(str, arguments)],
        cwd=directory,
        env=ansible_environment(directory, **(showing_all_if_verbose(arguments) | (env or {}))),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
    )


def run_tasks(directory, tasks, *arguments, hosts=None, env=None):
    """Run `tasks` on localhost. `hosts` maps inventory names to their variables, or is an inventory's YAML text."""
    inventory = directory / "inventory.yml"
    inventory.write_text(hosts if isinstance(hosts, str) else yaml.safe_dump({"gpu_nodes": {"hosts": hosts or {}}}))
    saved = directory / "results.json"
    saved.unlink(missing_ok=True)
    registered = ", ".join(f"'{task['register']}': {task['register']}" for task in tasks if "register" in task)
    save = {
        "ansible.builtin.copy": {"dest": str(saved), "content": f"{{{{ {{ {registered} }} | to_json }}}}"},
        "check_mode": False,
        "diff": False,
    }
    playbook = directory / "playbook.yml"
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [*tasks, save]}
    playbook.write_text(yaml.safe_dump([play], sort_keys=False))

    state = f"gpufleet_state_dir={directory / 'state'}"
    done = run_ansible(directory, "ansible-playbook", "-i", inventory, "-e", state, playbook, *arguments, env=env)
    return Run(done.returncode, done.stdout, json.loads(saved.read_text()) if saved.exists() else {})
