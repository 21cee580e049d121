---
# The nodes' Docker is pointed here by the docker role, which owns daemon.json.
- name: Run a pull-through registry
  gpufleet.cluster.host_component:
    name: registry mirror
    packages: [docker-registry]
    files:
      - path: /etc/docker/registry/config.yml
        secret_content: "{{ lookup('ansible.builtin.template', 'config.yml.j2') }}"
        mode: "0640"
        group: docker-registry
      - path: /etc/systemd/system/docker-registry.service.d/gpufleet.conf
        content: "{{ lookup('ansible.builtin.file', 'keep-restarting.conf', rstrip=false) }}"
    commands:
      - install --directory --owner docker-registry --group docker-registry {{ registry_mirror_path | quote }}
    services: [docker-registry]
    allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"

- name: See that the registry answers
  ansible.builtin.uri:
    url: http://127.0.0.1:{{ registry_mirror_port }}/v2/
    use_proxy: false
  register: _registry_mirror_answer
  until: _registry_mirror_answer is succeeded
  retries: 10
  delay: 1
  when: not ansible_check_mode
