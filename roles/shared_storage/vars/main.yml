---
_shared_storage_types: >-
  {{ (shared_storage_mounts | rejectattr('state', 'defined') | list
      + shared_storage_mounts | selectattr('state', 'defined') | rejectattr('state', 'eq', 'absent') | list)
     | map(attribute='type', default='nfs') | list }}

_shared_storage_lustre_packages: >-
  {{ ['lustre-client-modules-' ~ ansible_facts.kernel, 'lustre-client-utils'] if shared_storage_lustre_packages is none
     else shared_storage_lustre_packages }}
