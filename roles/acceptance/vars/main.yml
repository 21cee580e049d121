---
_acceptance_image: "{{ accept_image | default('nvcr.io/nvidia/pytorch:25.08-py3', true) }}"
_acceptance_pulls: "{{ acceptance_pull_image | bool and not accept_python | default(none) }}"
# An image that was loaded by hand is not pulled. Where there is no Docker, the tests say so.
_acceptance_pull: '! command -v docker || docker image inspect -- "$0" || docker pull --quiet -- "$0"'
