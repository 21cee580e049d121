# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can report what it would change without changing anything.
    support: full
  diff_mode:
    description: Shows what changed, or would change, with C(--diff).
    support: full
"""

    READ_ONLY = r"""
options: {}
attributes:
  check_mode:
    description: Can report what it would change without changing anything.
    support: full
    details: It only reads, so it does the same in check mode.
  diff_mode:
    description: Shows what changed, or would change, with C(--diff).
    support: full
    details: It only reads, so its diff is empty.
"""
