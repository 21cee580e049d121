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
    factory_password: str = ""

    @property
    def address(self) -> str:
        return f"10.77.0.{self.number}"

    @property
    def bmc_address(self) -> str:
        return f"10.77.1.{self.number}"

    @property
    def bmc_mac(self) -> str:
        return f"02:77:00:00:01:{self.number}"

    @property
    def service_tag(self) -> str:
        return f"LAB{self.number:04}"

    @property
    def mac(self) -> str:
        return f"02:77:00:00:00:{self.number}"


MACHINES = (
    Machine("head01", 10, has_gpus=False, factory_password="factory-QK7M2X"),
    Machine("gpu001", 11, has_gpus=True, factory_password="factory-{{ 9RT4 }}"),
    Machine("gpu002", 12, has_gpus=True, factory_password="007340019265"),
    Machine("gpu003", 13, has_gpus=True, factory_password="factory-W3HD8P"),
    Machine("gpu004", 14, has_gpus=True, factory_password="factory-B6ZN5C"),
)
