# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  allow_disruption:
    description:
      - Make disruptive changes on a host that is in service, too.
      - Whatever this says, a host that is busy gets none. The module asks just before it acts.
      - A change that is held back is returned in C(pending), and does not count as C(changed).
    type: bool
    default: false
"""
