"""What comes with the servers: leases for their BMCs, and the vendor's firmware."""

from lab import files, paths
from lab.bmc.images import firmware_image
from lab.topology import MACHINES

_FIRMWARE = {"bmc": "7.20.10.05", "bios": "2.2.8"}
_LEASE = """\
lease {machine.bmc_address} {{
  ends never;
  binding state active;
  hardware ethernet {machine.bmc_mac};
  client-hostname "idrac-{machine.service_tag}";
}}
"""


def write() -> None:
    files.write(paths.RUN / "dhcpd.leases", "".join(_LEASE.format(machine=machine) for machine in MACHINES))
    for component, version in _FIRMWARE.items():
        files.write(paths.RUN / "firmware" / f"{component}-{version}.exe", firmware_image(component, version))
