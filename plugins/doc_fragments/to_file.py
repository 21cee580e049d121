# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  to_file:
    description:
      - With O(hosts), write RV(hosts) as JSON to a file on the controller, and return RV(hosts_file) instead.
        M(gpufleet.cluster.boot_triage) and M(gpufleet.cluster.reimage_plan) take either.
        The file lasts until the run ends.
      - Use it for a large fleet under AWX, which drops a result of more than 700,000 characters from its events.
    type: bool
    default: false
"""
