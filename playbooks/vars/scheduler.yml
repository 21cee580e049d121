---
# Where the scheduler's commands run.

_scheduler_needs_root: "{{ gpufleet_scheduler | default('none', true) == 'slurm' }}"
# A slice of an AWX job has its heads in another order.
_scheduler_heads: "{{ gpufleet_roster.head if '_sliced' in groups else groups.head | default([]) }}"
_scheduler_host: >-
  {{ gpufleet_scheduler_host | default(_scheduler_heads | first | default('localhost'), true)
     if _scheduler_needs_root | bool else 'localhost' }}
