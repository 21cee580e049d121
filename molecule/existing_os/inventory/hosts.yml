---
all:
  vars:
    gpufleet_state_dir: "{{ lookup('ansible.builtin.env', 'GPUFLEET_LAB_DIR') }}/state"
    gpufleet_stagger_interval: 1
    reboot_timeout: 180
    ansible_user: ubuntu
    ansible_ssh_private_key_file: "{{ gpufleet_state_dir }}/../id_ed25519"
    ansible_ssh_common_args: -o UserKnownHostsFile={{ gpufleet_state_dir }}/known_hosts -o StrictHostKeyChecking=yes
    gpu_driver_repository_url: http://10.77.0.1:8080/nvidia/cuda
    gpu_driver_container_toolkit_url: http://10.77.0.1:8080/nvidia/libnvidia-container
    infiniband_doca_url: http://10.77.0.1:8080/nvidia/doca

gpu_nodes:
  hosts:
    # Nothing but an address.
    gpu001:
      ansible_host: 10.77.0.11
    gpu002:
      ansible_host: 10.77.0.12
      node_profile: rented
      gpufleet_profiles:
        rented:
          extends: dell_xe9680
          versions:
            adapter_firmware: {MT_0000000838: 28.43.1014}
      infiniband_firmware_images:
        - src: "{{ gpufleet_state_dir }}/../firmware/connectx7.bin"
          checksum: sha256:941a1ac2765d4b24027dcd8b60a5ed3c2c913cfa3b441af393bd007a53c02430
      infiniband_stack: doca
      infiniband_gpudirect: peermem
      gpu_driver_version: "570.172.08"
      gpu_driver_power_limit: 500
      os_users:
        - name: researcher
          groups: [docker]
          sudo: true
          ssh_keys:
            - "{{ lookup('ansible.builtin.file', ansible_ssh_private_key_file ~ '.pub') }}"
