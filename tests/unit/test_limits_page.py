"""docs/limits.md gives the figures that the code has."""

import re
from importlib import import_module

from tests.support.playbooks import PROJECT

UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "": 1}


def constant(place):
    module, name = place.split(":")
    value = getattr(import_module(f"ansible_collections.gpufleet.cluster.plugins.{module}"), name)
    return getattr(value, "most_bytes", value)


def shared(*places):
    return [constant(f"module_utils.{place}") for place in places]


def controller(*places):
    return [constant(f"plugin_utils.{place}") for place in places]


def alike(*places):
    return sorted(set(shared(*places)))


def in_the_code():
    return {
        "A handover sheet, cabling plan or switch sheet": controller("_sheets.limits:FILE"),
        "Its rows and cells, without empty rows": controller("_sheets.limits:MOST_ROWS", "_sheets.limits:MOST_CELLS"),
        "A line of CSV": controller("_sheets.limits:LONGEST_LINE"),
        "A workbook, unpacked": controller("_sheets.limits:UNPACKED_CELLS", "_sheets.limits:UNPACKED_STYLES"),
        "A reply of UFM or MAAS": shared("_core.http:WHOLE_FLEET"),
        "A reply of a BMC, tracker or registry": shared("_core.http:ONE_DOCUMENT"),
        "A lease file": shared("_bmc.leases:_FILE"),
        "A BMC's list, and its log": shared("_bmc.client:_MAX_PAGES", "_bmc.health.logs:_MOST_PAGES"),
        "A program's output, or a saved `ibnetdiscover`": alike(
            "_core.commands:MOST_OUTPUT", "_fabric.diags.discovery:SAVED_DISCOVERY"
        ),
        "All routes from `dump_fts`; a dataset's list of files or checksums": alike(
            "_core.commands:MOST_OF_A_LISTING", "_mirrors.files.rclone:_CHECKSUMS"
        ),
        "A check's tool or script": shared("_node.health.guarded_system:MOST_BYTES"),
        "A node's answer to the sweep": controller("_sweep.openssh:MOST_BYTES"),
        "Saved output of a tool, other than a log": shared("_core.saved_text:WHOLE_TEXT"),
        "A user's `authorized_keys`": shared("_node.users.authorized_keys:_KEYS"),
        "A Flight Recorder dump": [
            *alike("_jobs.hosts.taking:_DUMP", "_jobs.hosts.looking:_LARGEST_ANSWER"),
            *shared("_jobs.case:_DUMP"),
        ],
        "A JSON file in a checkpoint": shared("_jobs.checkpoints.files:_LARGEST_JSON"),
        "A job's log on a node's own disk": shared("_jobs.hosts.taking:_END_OF_A_LOG"),
        "The supervisor's output, while nobody reads it": shared("_jobs.supervising.console:_MOST_WAITING_BYTES"),
        "The kernel log": shared("_node.health.kernel.journal:PAGE_RECORDS"),
        "The logs of Fabric Manager and OpenSM": alike(
            "_node.health.kernel.fabric_manager_file:_MOST_BYTES_IN_A_PASS",
            "_fabric.manager_log:MOST_BYTES",
        ),
        "An acceptance test's output, and each of its NCCL logs": [
            2 * constant("module_utils._node.accept.kept_program:KEPT_OF_EACH_END")
        ],
        "A file of a support bundle": shared(
            "_agent.bundle.collecting:MOST_BYTES", "_agent.bundle.collecting:_MOST_BYTES_OF_BUG_REPORT"
        ),
        "A host in the health report": controller(
            "_report.document:MOST_FINDINGS", "_report.document:MOST_EVIDENCE", "_report.document:LONGEST_TEXT"
        ),
    }


def figures_in(text):
    return [int(digits.replace(",", "")) * UNITS[unit] for digits, unit in re.findall(r"(\d[\d,]*) ?([KMG]iB)?", text)]


def test_each_limit_on_the_page_is_the_code_s():
    _, *rows = re.findall(r"^\| (.+?) \| (.+?) \|", (PROJECT / "docs/limits.md").read_text(), re.MULTILINE)

    assert {what: figures_in(limit) for what, limit in rows} == in_the_code()
