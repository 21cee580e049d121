---
- name: Provide what acceptance runs
  module_defaults:
    # Nothing here restarts what a job uses, so it waits only for a node that is busy.
    gpufleet.cluster.host_component:
      disruptive: true
      allow_disruption: true
  block:
    - name: Install perftest
      gpufleet.cluster.host_component:
        name: perftest
        repositories: "{{ acceptance_repositories }}"
        packages: "{{ acceptance_perftest_packages }}"
        unless_program: ib_write_bw

    - name: Install DCGM
      gpufleet.cluster.host_component:
        name: DCGM's diagnostic
        packages: "{{ acceptance_dcgm_packages }}"
        unless_program: dcgmi
        commands:
          - systemctl enable --now nvidia-dcgm

    # If they fail, the next task goes to the registry.
    - name: Ask the mirrors for the image
      gpufleet.cluster.image_pull:
        images: ["{{ _acceptance_image }}"]
        update: false
      failed_when: false
      when: _acceptance_pulls | bool and groups.mirrors | default([]) | length > 0

    - name: Pull the image with PyTorch and nccl-tests
      gpufleet.cluster.host_component:
        name: acceptance image
        files:
          - path: /var/lib/gpufleet/acceptance_image
            content: "{{ _acceptance_image }}\n"
        commands:
          - sh -c {{ _acceptance_pull | quote }} {{ _acceptance_image | quote }}
      when: _acceptance_pulls | bool
