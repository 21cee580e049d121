---
# Creates the ledger, or brings its schema up to date. No other playbook does either.

- name: Create the ledger
  # As in heal.yml, the first GPU node supplies the variables. The rest keeps a --limit from skipping the play.
  hosts: gpu_nodes,localhost,all
  gather_facts: false
  strategy: linear
  tags: ledger
  tasks:
    - name: Create the ledger  # noqa: run-once[task]
      gpufleet.cluster.fleet_ledger:
      run_once: true
      delegate_to: localhost
      become: false
      register: _ledger

    - name: Hand the summary to later jobs of a workflow  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          gpufleet_ledger:
            schema: "{{ _ledger.schema }}"
            changed: "{{ _ledger.changed }}"
        aggregate: false
      run_once: true
      delegate_to: localhost
      become: false
