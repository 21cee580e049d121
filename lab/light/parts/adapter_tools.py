"""What flint, mlxlink and fi_info say about a healthy adapter."""

import json

from lab.node.adapters import Adapter
from lab.nvidia.mft.card import TRANSCEIVER_FIRMWARE
from lab.nvidia.mft.flint import linkx_text, query_text


def flint(adapter: Adapter) -> str:
    version = adapter.card.identity["fw_ver"]
    return query_text(adapter.card.identity["board_id"], version, version, adapter.index)


def linkx(adapter: Adapter) -> str:
    return linkx_text(adapter.address, TRANSCEIVER_FIRMWARE)


def mlxlink(adapter: Adapter) -> str:
    sections = {
        "Module Info": {
            "Cable Type": "Optical Module (separated)",
            "Identifier": "OSFP",
            "Module FW Fault": "0",
            "Rx Power Current [dBm]": "1.912,2.044,1.873,2.101 [-8..6]",
            "Temperature [C]": "52 [-10..80]",
            "Vendor Part Number": "MMA4Z00-NS400",
            "Vendor Serial Number": f"LAB{adapter.index:09}",
        },
        "Operational Info": {"FEC": "Standard_RS-FEC - (544,514)", "State": "Active", "Width": "4x"},
        "Physical Counters and BER Info": {
            "Effective Physical BER": "15E-255",
            "Effective Physical Errors": "0",
            "Link Down Counter": "0",
            "Raw Physical BER": "3E-9",
            "Time Since Last Clear [Min]": "1440.0",
        },
        "Troubleshooting Info": {
            "Group Opcode": "N/A",
            "Recommendation": "No issue was observed",
            "Status Opcode": "0",
        },
    }
    answer = {"result": {"output": sections}, "status": {"code": 0, "message": "success"}}
    return json.dumps(answer, indent="\t", separators=(",", " : ")) + "\n"


def fi_info(adapter: Adapter) -> str:
    return f"""\
provider: efa
    fabric: efa
    domain: {adapter.name}-rdm
    version: 122.0
    type: FI_EP_RDM
    protocol: FI_PROTO_EFA
"""
