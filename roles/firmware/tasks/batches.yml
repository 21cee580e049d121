---
# A loop does most of the batches, because Ansible cannot nest includes hundreds deep.
- name: Take one batch after another
  ansible.builtin.include_tasks: batch.yml
  loop: "{{ range(1 + (_firmware.queued_hosts | length) // (firmware_batch_size | int)) | list }}"
  loop_control:
    loop_var: _firmware_batch_number

- name: Take the batches that are left  # noqa: run-once[task]
  ansible.builtin.include_tasks: batches.yml
  run_once: "{{ not _firmware.reboot_required_hosts }}"
  when: _firmware.reboot_required_hosts | length > 0
