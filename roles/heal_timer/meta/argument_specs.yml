---
argument_specs:
  main:
    short_description: Run heal.yml, and the retest of idle nodes, on systemd timers
    description:
      - Installs C(gpufleet-heal.service) and its timer on the controller. A pass never overlaps the one before.
      - Also installs C(gpufleet-retest.service), which runs the quick level of C(accept.yml). Its timer is off by default.
      - By default a pass runs as this run does, with the same user, directory, configuration and inventory. Extra
        variables are not carried over, so the C(heal_*) switches belong in the inventory.
      - Anyone can read a unit, so the role takes only the paths of secrets. All paths are absolute.
    options:
      heal_timer_enabled:
        description: V(false) stops the timer, and lets a pass that is under way finish.
        type: bool
        default: true
      heal_timer_interval:
        description: Seconds from the end of one pass to the start of the next.
        type: int
        default: 300
      heal_timer_timeout:
        description: Seconds after which a pass is ended. The next one picks up its work.
        type: int
        default: 3600
      heal_timer_retest_enabled:
        description: Whether idle nodes are retested under load. It is independent of O(heal_timer_enabled).
        type: bool
        default: false
      heal_timer_retest_days:
        description: A node is due when the ledger's last result for it is this old, or there is none.
        type: int
        default: 7
      heal_timer_retest_at_most:
        description: How many nodes one run may reserve, as a number or as a share of C(gpu_nodes).
        type: raw
        default: 5%
      heal_timer_retest_interval:
        description: Seconds from the end of one run of retests to the start of the next.
        type: int
        default: 3600
      heal_timer_retest_timeout:
        description: Seconds after which such a run is ended. The nodes finish their tests, and the next run collects them.
        type: int
        default: 7200
      heal_timer_user:
        description: Who runs it. This user's SSH key must work without an agent.
        type: str
      heal_timer_program:
        description: C(ansible-playbook). By default, the one beside the Python that runs Ansible.
        type: str
      heal_timer_directory:
        description: Where it runs.
        type: str
      heal_timer_config:
        description: Its C(ansible.cfg), or an empty string.
        type: str
      heal_timer_inventories:
        description: Its inventory sources.
        type: list
        elements: str
      heal_timer_variable_files:
        description: Files of extra variables.
        type: list
        elements: str
        default: []
      heal_timer_vault_password_file:
        description: The file, or the script, that gives the vault's password. By default the one in
          E(ANSIBLE_VAULT_PASSWORD_FILE) or C(ansible.cfg).
        type: str
      heal_timer_environment_file:
        description: A file of C(NAME=VALUE) lines for its environment. Only root needs to read it.
        type: str
        default: ""
