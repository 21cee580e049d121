---
# Fill these in, then: ansible-vault encrypt group_vars/all/vault.yml
# They are null until then, so that a run stops instead of trying a wrong password on every BMC.
# A value that contains {{ needs the tag !unsafe before it.
vault_bmc_password:
vault_bmc_password_secret:  # From `openssl rand -base64 32`. While it is null, the factory passwords stay.
vault_maas_api_key:
vault_ufm_token:
vault_ledger_url:
vault_tickets_token:
vault_slack_url:
