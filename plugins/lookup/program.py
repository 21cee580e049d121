# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: program
short_description: Build the gpufleet program
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Packs the node's code into one file on the controller, once in a run. Ansible removes it when the run ends.
"""

EXAMPLES = r"""
- name: Give a host the program, and nothing else
  ansible.builtin.copy:
    src: "{{ lookup('gpufleet.cluster.program').path }}"
    dest: /usr/local/bin/gpufleet
    mode: "0755"
"""

RETURN = r"""
_raw:
  description: The file's C(path) and C(sha256).
  type: list
  elements: dict
"""

import hashlib
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._core.files import write_atomically
from ..plugin_utils._fleet.run_files import run_directory
from ..plugin_utils._zipapp import build_program


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[dict[str, str]]:
        path = run_directory() / "gpufleet"
        if not path.exists():
            write_atomically(path, build_program())
        return [{"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}]
