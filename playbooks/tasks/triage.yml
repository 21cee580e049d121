---
- name: Join what the BMCs and MAAS know  # noqa: run-once[task]
  run_once: true
  # A server that has come up must not be dropped for want of a report.
  ignore_errors: true  # noqa: ignore-errors
  vars:
    _triage_results:
      - "{{ _plan }}"
      - "{{ _firmware | default({}) }}"
      - "{{ _bios_staged | default({}) }}"
      - "{{ _os_power | default({}) }}"
      - "{{ _os_deployment | default({}) }}"
      - "{{ _os_arrival | default({}) }}"
  block:
    # A BMC that has refused us is not asked again: that would count towards a lockout.
    - name: Read the sensors and logs, and count the parts
      gpufleet.cluster.bmc_health:
        hosts: "{{ _plan.triage_hosts | intersect(_bmcs.hosts) }}"
        to_file: true
        pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
        timeout: "{{ bmc_timeout | default(omit) }}"
      delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
      register: _triage_bmcs

    - name: Read MAAS's events and script results
      gpufleet.cluster.maas_machine_info:
        hosts: "{{ _os_deployment.failed_hosts | default({}) | list }}"
        gather: [hardware, history]
        to_file: true
      delegate_to: "{{ maas_delegate_to | default('localhost') }}"
      register: _triage_machines

    - name: List the servers that need a visit
      gpufleet.cluster.boot_triage:
        hosts: "{{ _plan.triage_hosts }}"
        results: "{{ _triage_results }}"
        running_hosts: "{{ _plan.running_hosts + _os_arrival.hosts | default({}) | list }}"
        bmcs: "{{ _triage_bmcs }}"
        maas: "{{ _triage_machines }}"
