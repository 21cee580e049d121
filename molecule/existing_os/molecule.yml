---
# Rented servers: an OS and SSH, but no BMC or MAAS. It also takes the options that the other scenario leaves unset.
# molecule/run.sh starts the lab and runs this on its network.
prerun: false

driver:
  name: default
  options:
    managed: false

ansible:
  cfg:
    defaults:
      host_key_checking: true
      display_skipped_hosts: false
      interpreter_python: /usr/bin/python3
    connection:
      pipelining: true
    ssh_connection:
      control_path: "%(directory)s/%%C"
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/existing_os/inventory
  playbooks:
    converge: ${MOLECULE_PROJECT_DIRECTORY}/site.yml

verifier:
  name: testinfra
  options:
    v: true

scenario:
  test_sequence:
    - verify before
    - converge
    - idempotence
    - verify after
