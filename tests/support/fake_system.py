"""A host made of a temporary directory and scripted programs."""

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandNotFoundError, Completed
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.system import System


class FakeSystem(System):
    def __init__(self, root):
        super().__init__(root)
        self.programs = {}
        self.calls = []

    def write(self, absolute, text=""):
        path = self.path(absolute)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def install(self, name, behaviour=""):
        """`behaviour` is stdout, (status, stdout), an exception, or a function from the arguments to one of these."""
        self.programs[name] = behaviour

    def add_pci_device(self, address, vendor="0x10de", device_class="0x030200"):
        self.write(f"/sys/bus/pci/devices/{address}/vendor", vendor)
        self.write(f"/sys/bus/pci/devices/{address}/class", device_class)

    def add_process(self, pid, name, opens):
        descriptors = self.write(f"/proc/{pid}/comm", name).parent / "fd"
        descriptors.mkdir()
        (descriptors / "3").symlink_to(opens)

    def has_program(self, name):
        return name in self.programs

    def run(self, argv, timeout=60, env=None):
        if argv[0] not in self.programs:
            raise CommandNotFoundError(f"{argv[0]} is not installed.")
        self.calls.append(list(argv))
        behaviour = self.programs[argv[0]]
        answer = behaviour(list(argv[1:])) if callable(behaviour) else behaviour
        if isinstance(answer, Exception):
            raise answer
        status, stdout = answer if isinstance(answer, tuple) else (0, answer or "")
        return Completed(tuple(argv), status, stdout)
