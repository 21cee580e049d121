---
# From the repository's root:
#   ansible-galaxy collection build --force --output-path build
#   ansible-builder build --file awx/execution-environment.yml --context build/ee --tag REGISTRY/gpufleet-ee:0.1.0
version: 3

images:
  base_image:
    name: quay.io/centos/centos:stream9

dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.19,<2.20
  ansible_runner:
    package_pip: ansible-runner>=2.4
  # Jobs take the collection from the project. A sync of the inventory takes its plugins from here.
  galaxy:
    collections:
      - {type: file, name: gpufleet/gpufleet-cluster-0.1.0.tar.gz}
  python:
    - psycopg[binary]>=3.1
  system:
    - git-core
    - openssh-clients
    - xorriso

additional_build_files:
  - {src: ../build/gpufleet-cluster-0.1.0.tar.gz, dest: gpufleet}

additional_build_steps:
  append_final:
    - ENV LC_ALL=C.UTF-8
