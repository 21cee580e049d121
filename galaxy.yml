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
  - accept.yml
  - ansible.cfg
  - artifacts.yml
  - benchmarks
  - build
  - collections
  - control.yml
  - diagnose.yml
  - fabric.yml
  - first_server.yml
  - heal.yml
  - heal_timer.yml
  - health.yml
  # All but the example: a site's own has passwords, and the tarball goes into AWX's image.
  - inventories/[!e]*
  - inventories/e[!x]*
  - inventories/ex[!a]*
  - inventories/example[!/]*
  - lab
  - ledger.yml
  - maas.yml
  - molecule
  - pyproject.toml
  - rehearsal
  - reimage.yml
  - requirements-dev.txt
  - site.yml
  - stage_data.yml
  - status.yml
  - tests
  - train.yml
  - upgrade.yml
  - warm.yml
