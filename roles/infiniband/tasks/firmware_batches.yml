---
- name: Line the hosts up  # noqa: run-once[task]
  ansible.builtin.set_fact:
    _infiniband_firmware_queue: >-
      {{ ansible_play_hosts | map('extract', hostvars)
         | selectattr('_infiniband_firmware_plan.due', 'defined') | selectattr('_infiniband_firmware_plan.due')
         | map(attribute='inventory_hostname') | list }}
  run_once: true

# hca_firmware itself lets no more hosts than these go ahead of the proof. The batches only spare you running again.
- name: Try the firmware on the first hosts
  ansible.builtin.include_tasks: firmware.yml
  when: _infiniband_firmware_place | int < 0

# Ansible runs the includes of different loop items one after another, so each host has just its own batch as an item.
- name: Give it to the others, a batch at a time
  ansible.builtin.include_tasks: firmware.yml
  loop: ["batch {{ _infiniband_firmware_place | int // infiniband_firmware_batch_size | int + 1 }}"]
  loop_control:
    loop_var: _infiniband_batch
  when: _infiniband_firmware_place | int >= 0
