---
# The newest series that each release's own PostgreSQL (14, 16) goes with.
_maas_versions:
  "22.04": "3.5"
  "24.04": "3.7"

_maas_static_addresses: >-
  {{ dict(groups.all | zip(groups.all | map('extract', hostvars) | map(attribute='ansible_host', default=''))) }}
_maas_release_settings: "{{ maas_settings | dict2items | selectattr('key', 'search', '_distro_series$') }}"
