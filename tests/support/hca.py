"""A host with the lab's adapters, flint and mlxconfig, on which the hca_* modules run in this process."""

import hashlib
import shutil
from dataclasses import replace
from types import SimpleNamespace

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.reboot_reasons import reboot_reasons
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.system import BOOT_ID_FILE
from lab.node import pci
from lab.node.adapters import ADAPTERS
from lab.nvidia.mft.card import open_card, saved_cards
from lab.nvidia.mft.images import make_image
from lab.nvidia.mft.programs import PROGRAMS, run

COMPUTE, MANAGEMENT = "MT_0000000838", "MT_0000000359"
OLD, NEW = "28.39.1002", "28.43.1014"
FIRST, TWO_PORTS, LAST = "0000:1a:00.0", "0000:1b:00.0", "0000:3c:00.0"
"""Two compute cards, and a management card between them."""


def write_adapters(sys):
    for directory in ("config", "devices"):
        (sys / "bus/pci" / directory).mkdir(parents=True)
    for adapter in ADAPTERS[:4]:
        pci.Function(adapter.address, adapter.card.model).write(sys)
        adapter.write(sys, 1)


def boot(root, is_cold=False):
    cards = saved_cards(root / "sys")
    for directory in ("sys", "run/gpufleet"):
        shutil.rmtree(root / directory, ignore_errors=True)
    write_adapters(root / "sys")
    for card in cards:
        card.power_on(root / "sys", is_cold=is_cold)
    boot_id = root / BOOT_ID_FILE.lstrip("/")
    boot_id.parent.mkdir(parents=True, exist_ok=True)
    with boot_id.open("a") as file:
        file.write("1")


def write_image(directory, psid, version, defect=None):
    """Return its entry for `images`."""
    content, path = make_image(psid, version, defect), directory / f"{psid or 'module'}-{version}.bin"
    path.write_bytes(content)
    entry = {"src": str(path), "checksum": f"sha256:{hashlib.sha256(content).hexdigest()}"}
    return entry if psid else {**entry, "transceiver_version": version}


class HcaHost:
    def __init__(self, system):
        self.system = system
        self.sys = system.path("/sys")
        boot(system.root)
        for program in PROGRAMS:
            system.install(program, lambda arguments, program=program: self.tool(program, arguments))

    def tool(self, program, arguments):
        return run(self.sys, program, arguments)

    def call(self, module, check=False, **options):
        checked = ArgumentSpecValidator(module.ARGUMENT_SPEC).validate({"allow_disruption": True, **options})
        assert not checked.error_messages
        return module.configure(SimpleNamespace(params=checked.validated_parameters, check_mode=check), self.system)

    def reboot(self, is_cold=False):
        boot(self.system.root, is_cold)

    def card(self, address):
        return open_card(self.sys, address)

    def alter(self, address, **state):
        replace(self.card(address), **state).save(self.sys)

    def start_job(self):
        self.system.add_process(4242, "python3", "/dev/nvidia0")

    @property
    def reboot_reasons(self):
        return reboot_reasons(self.system)

    @property
    def writes(self):
        return [call for call in self.system.calls if {"burn", "set"} & set(call)]

    @property
    def written_cards(self):
        return [call[2] for call in self.writes]
