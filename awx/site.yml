---
# What belongs to the site. Set the three values that are marked, and import it once: importing it again would empty the
# credentials. docs/awx.md has the steps.

_shared:
  - &organization {type: organization, name: Default}
  - &project {type: project, name: gpufleet, organization: *organization}
  - &inventory {type: inventory, name: gpufleet, organization: *organization}
  - &ssh {type: credential_type, name: Machine, kind: ssh}
  - &environment {type: execution_environment, name: gpufleet}

execution_environments:
  - name: gpufleet
    natural_key: *environment
    image: registry.example.org/gpufleet-ee:0.1.0  # Yours.
    pull: missing

projects:
  - name: gpufleet
    natural_key: *project
    organization: *organization
    scm_type: git
    scm_url: https://git.example.org/gpufleet.git  # Your copy of this repository.
    scm_branch: main

inventory:
  - name: gpufleet
    natural_key: *inventory
    organization: *organization

inventory_sources:
  - name: gpufleet
    natural_key: {type: inventory_source, name: gpufleet, organization: *organization, inventory: *inventory}
    inventory: *inventory
    source: scm
    source_project: *project
    source_path: inventories/site  # Your inventory's directory in it.
    execution_environment: *environment
    overwrite: true
    overwrite_vars: true

# They fill the variables that vault.yml would. The inventory says where each is used, so a host can still have its own.
credential_types:
  - name: gpufleet BMC
    natural_key: &bmc {type: credential_type, name: gpufleet BMC, kind: cloud}
    kind: cloud
    inputs:
      fields:
        - {id: password, label: Factory password, type: string, secret: true}
        - {id: secret, label: Secret from which each BMC's password is derived, type: string, secret: true}
    injectors:
      extra_vars:
        vault_bmc_password: "{{ password }}"
        vault_bmc_password_secret: "{{ secret }}"

  - name: gpufleet MAAS
    natural_key: &maas {type: credential_type, name: gpufleet MAAS, kind: cloud}
    kind: cloud
    inputs:
      fields:
        - {id: api_key, label: API key, type: string, secret: true}
    injectors:
      extra_vars:
        vault_maas_api_key: "{{ api_key }}"

  - name: gpufleet UFM
    natural_key: &ufm {type: credential_type, name: gpufleet UFM, kind: cloud}
    kind: cloud
    inputs:
      fields:
        - {id: token, label: Token, type: string, secret: true}
        - {id: password, label: Or else a password, type: string, secret: true}
    injectors:
      extra_vars:
        vault_ufm_token: "{{ token }}"
        vault_ufm_password: "{{ password }}"

  - name: gpufleet ledger
    natural_key: &ledger {type: credential_type, name: gpufleet ledger, kind: cloud}
    kind: cloud
    inputs:
      fields:
        - {id: url, label: PostgreSQL's URL, type: string, secret: true, help_text: "postgresql://USER:PASSWORD@HOST/DATABASE"}
    injectors:
      extra_vars:
        vault_ledger_url: "{{ url }}"

  - name: gpufleet tickets
    natural_key: &tickets {type: credential_type, name: gpufleet tickets, kind: cloud}
    kind: cloud
    inputs:
      fields:
        - {id: token, label: Token of Jira or GitHub, type: string, secret: true}
        - {id: slack_url, label: Slack's webhook, type: string, secret: true}
    injectors:
      extra_vars:
        vault_tickets_token: "{{ token }}"
        vault_slack_url: "{{ slack_url }}"

# They are empty. Fill in those that the site uses.
credentials:
  - name: gpufleet SSH
    natural_key: {type: credential, name: gpufleet SSH, organization: *organization, credential_type: *ssh}
    organization: *organization
    credential_type: *ssh
  - name: gpufleet BMC
    natural_key: {type: credential, name: gpufleet BMC, organization: *organization, credential_type: *bmc}
    organization: *organization
    credential_type: *bmc
  - name: gpufleet MAAS
    natural_key: {type: credential, name: gpufleet MAAS, organization: *organization, credential_type: *maas}
    organization: *organization
    credential_type: *maas
  - name: gpufleet UFM
    natural_key: {type: credential, name: gpufleet UFM, organization: *organization, credential_type: *ufm}
    organization: *organization
    credential_type: *ufm
  - name: gpufleet ledger
    natural_key: {type: credential, name: gpufleet ledger, organization: *organization, credential_type: *ledger}
    organization: *organization
    credential_type: *ledger
  - name: gpufleet tickets
    natural_key: {type: credential, name: gpufleet tickets, organization: *organization, credential_type: *tickets}
    organization: *organization
    credential_type: *tickets
