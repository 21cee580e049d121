# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  hosts:
    description:
      - Inventory names of the hosts to serve, all in this one task. Use it with C(run_once) and C(delegate_to).
      - Each host's address and credentials come from its inventory variables.
      - A host that fails does not fail the task. It is returned in C(failed_hosts), with the reason.
      - C(failure_kinds) has a word for some of those hosts, one of V(unreachable), V(password), V(serial), V(power),
        V(root_disk), V(no_ssh) and V(timeout).
    type: list
    elements: str
  targets:
    description:
      - Internal. The action plugin fills it in.
    type: str
"""

    STAGGER = r"""
options:
  stagger_count:
    description:
      - How many servers of one rack may be started within O(stagger_interval).
      - The rack is the host variable C(node_rack). Hosts that have none count as one rack.
    type: int
    default: 1
  stagger_interval:
    description:
      - Seconds between starts in one rack. V(0) starts all at once.
    type: float
    default: 10
"""
