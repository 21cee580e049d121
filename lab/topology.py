"""The lab's machines and addresses. inventories/lab says the same."""

from dataclasses import dataclass

HUB_ADDRESS = "10.77.0.1"
SUBNET = "10.77.0.0/24"
PREFIX_LENGTH = 24

BMC_PORT = 443
BMC_USERNAME = "root"
MAAS_PORT = 5240
MAAS_API_KEY = "labconsumer:labtoken:lab-maas-secret"
REGISTRY_PORT = 5000
REPOSITORY_PORT = 8080

SUITE = "bookworm"
SSH_USER = "ubuntu"


@dataclass(frozen=True)
class Machine:
    name: str
    number: int
    has_gpus: bool

    @property
    def address(self) -> str:
        return f"10.77.0.{self.number}"

    @property
    def bmc_address(self) -> str:
        return f"10.77.1.{self.number}"

    @property
    def bmc_password(self) -> str:
        return f"lab-bmc-secret-{self.name}"

    @property
    def service_tag(self) -> str:
        return f"LAB{self.number:04}"

    @property
    def mac(self) -> str:
        return f"02:77:00:00:00:{self.number}"


MACHINES = (
    Machine("head01", 10, has_gpus=False),
    *(Machine(f"gpu{index:03}", 10 + index, has_gpus=True) for index in range(1, 5)),
)
