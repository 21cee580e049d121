---  # noqa: galaxy[no-repository]
namespace: gpufleet
name: cluster
version: 0.1.0
readme: README.md
authors:
  - The gpufleet.cluster maintainers
description: Takes GPU servers from bare metal to a training cluster and keeps it healthy.
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, monitoring, gpu, nvidia, redfish, maas, infiniband]
dependencies: {}
build_ignore:
  - .ansible
  - .ansible-lint
  - .ci
  - .gitignore
  - .hypothesis
  - .venv*
  - .*_cache
  - .yamllint
  - Makefile
  - ansible.cfg
  - benchmarks
  - build
  - collections
  - first_server.yml
  - health.yml
  - inventories/lab
  - lab
  - maas.yml
  - molecule
  - pyproject.toml
  - reimage.yml
  - requirements-dev.txt
  - site.yml
  - tests
