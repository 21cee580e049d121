---
_first_server_settings:
  subnet: "{{ first_server_subnet }}"
  gateway: "{{ first_server_gateway }}"
  dns_servers: "{{ first_server_dns_servers }}"
  ssh_keys: "{{ first_server_ssh_keys }}"
  apt_mirror: "{{ first_server_apt_mirror }}"
  iso: "{{ first_server_iso }}"
  iso_sha256: "{{ first_server_iso_sha256 }}"
  serve_address: "{{ first_server_serve_address }}"
  serve_port: "{{ first_server_serve_port }}"
  web_url: "{{ first_server_web_url }}"
  web_dir: "{{ first_server_web_dir }}"

_first_server_file: "{{ _first_server_plan.medium | basename }}"
# The MAAS server often reaches the other BMCs for the controller, but cannot do so for its own install.
_first_server_delegate: >-
  {{ 'localhost' if bmc_delegate_to | default(inventory_hostname) == inventory_hostname else bmc_delegate_to }}
# With `hosts`, a module names a bad host in its result and does not fail.
_first_server_step_failed: "{{ _first_server_step.failed_hosts | default([inventory_hostname]) | length > 0 }}"
