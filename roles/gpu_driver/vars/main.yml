---
_gpu_driver_system: >-
  {{ 'ubuntu' ~ ansible_facts.distribution_version | replace('.', '') if ansible_facts.distribution == 'Ubuntu'
     else 'debian' ~ ansible_facts.distribution_major_version }}
_gpu_driver_is_arm: "{{ ansible_facts.architecture == 'aarch64' }}"
_gpu_driver_repository: >-
  {{ gpu_driver_repository_url }}/{{ _gpu_driver_system }}/{{ 'sbsa' if _gpu_driver_is_arm else 'x86_64' }}
_gpu_driver_key: "{{ '8793F200.pub' if _gpu_driver_system == 'debian13' else 'cuda-archive-keyring.gpg' }}"
_gpu_driver_repositories:
  - name: cuda
    url: "{{ _gpu_driver_repository }}"
    key_url: "{{ _gpu_driver_repository }}/{{ gpu_driver_repository_key or _gpu_driver_key }}"
  - name: container-toolkit
    url: "{{ gpu_driver_container_toolkit_url }}/stable/deb/{{ 'arm64' if _gpu_driver_is_arm else 'amd64' }}"
    key_url: "{{ gpu_driver_container_toolkit_url }}/gpgkey"

_gpu_driver_toolkit_packages:
  - nvidia-container-toolkit={{ gpu_driver_container_toolkit_version }}
  - nvidia-container-toolkit-base={{ gpu_driver_container_toolkit_version }}
  - libnvidia-container-tools={{ gpu_driver_container_toolkit_version }}
  - libnvidia-container1={{ gpu_driver_container_toolkit_version }}

_gpu_driver_dcgm_packages:
  - datacenter-gpu-manager-4-core
  - datacenter-gpu-manager-4-proprietary
  - datacenter-gpu-manager-4-cuda{{ _gpu_driver_install.cuda_major }}
  - datacenter-gpu-manager-4-proprietary-cuda{{ _gpu_driver_install.cuda_major }}

# Until the wanted driver runs, nothing that depends on it is touched.
_gpu_driver_is_running: >-
  {{ _gpu_driver_install.pending | length == 0
     and not (_gpu_driver_install.reboot_required and _reboot_request.pending | default([]) | length > 0) }}
