---
_slurm_controller: "{{ gpufleet_scheduler_host | default(groups.head | default([]) | first | default(''), true) }}"
_slurm_controller_address: >-
  {{ hostvars[_slurm_controller].slurm_address | default('') or hostvars[_slurm_controller].node_address | default('')
     or hostvars[_slurm_controller].ansible_host | default(_slurm_controller) }}
_slurm_name: "{{ slurm_node_name or inventory_hostname.split('.') | first }}"

_slurm_controller_packages: [munge, slurmctld, slurm-client]
_slurm_worker_packages: [munge, slurmd, slurm-client]
# Ubuntu 22.04 boots with cgroup v2, which its Slurm 21.08 does not know.
_slurm_has_cgroups: "{{ [ansible_facts.distribution, ansible_facts.distribution_version] != ['Ubuntu', '22.04'] }}"

_slurm_budgets:
  heal_max_out: "{{ heal_max_out | default('') }}"
  heal_max_per_hour: "{{ heal_max_per_hour | default('') }}"
_slurm_hooks:
  node_name: "{{ _slurm_name if slurm_install | bool else slurm_node_name }}"
  bin_dir: "{{ slurm_bin_dir }}"
  slurm_conf: "{{ slurm_conf }}"
  prolog: "{{ slurm_prolog | bool }}"
  self_drain: "{{ slurm_self_drain | bool }}"
