---
# A job template for each playbook, and the bring-up workflow. Import it after site.yml, and again after an upgrade.
#
# An answer overrides the inventory, so no survey asks for what a site sets there, such as the switches of repair.

_shared:
  - &organization {type: organization, name: Default}
  - &inventory {type: inventory, name: gpufleet, organization: *organization}
  - &job_key {type: job_template, organization: *organization}
  - &job
    project: {type: project, name: gpufleet, organization: *organization}
    inventory: *inventory
    execution_environment: {type: execution_environment, name: gpufleet}
    job_type: run
    forks: 50
    ask_job_type_on_launch: true
    ask_limit_on_launch: true
    ask_diff_mode_on_launch: true
    survey_enabled: true
    # AWX turns this off in every job's environment.
    extra_vars: '{"ansible_host_key_checking": true}'

  - &credential {type: credential, organization: *organization}
  - &custom {type: credential_type, kind: cloud}
  - &ssh {<<: *credential, name: gpufleet SSH, credential_type: {type: credential_type, name: Machine, kind: ssh}}
  - &bmc {<<: *credential, name: gpufleet BMC, credential_type: {<<: *custom, name: gpufleet BMC}}
  - &maas {<<: *credential, name: gpufleet MAAS, credential_type: {<<: *custom, name: gpufleet MAAS}}
  - &ufm {<<: *credential, name: gpufleet UFM, credential_type: {<<: *custom, name: gpufleet UFM}}
  - &ledger {<<: *credential, name: gpufleet ledger, credential_type: {<<: *custom, name: gpufleet ledger}}
  - &tickets {<<: *credential, name: gpufleet tickets, credential_type: {<<: *custom, name: gpufleet tickets}}
  - &all [*ssh, *bmc, *maas, *ufm, *ledger, *tickets]

  - &survey {name: "", description: ""}
  - &optional {type: text, required: false}
  - &needed {type: text, required: true}
  - &switch {type: multiplechoice, required: true, choices: ["false", "true"], default: "false"}

job_templates:
  - <<: *job
    name: gpufleet first_server
    natural_key: {<<: *job_key, name: gpufleet first_server}
    description: Install Ubuntu on the server that is to run MAAS
    playbook: first_server.yml
    related:
      credentials: [*ssh, *bmc]
      survey_spec:
        <<: *survey
        spec:
          - <<: *needed
            variable: first_server_host
            question_name: The server
            default: maas
          - {<<: *switch, variable: bmc_pin_new_certs, question_name: Trust BMC certificates that are new}

  - <<: *job
    name: gpufleet maas
    natural_key: {<<: *job_key, name: gpufleet maas}
    description: Install MAAS, and set the site up in it
    playbook: maas.yml
    related:
      credentials: [*ssh, *maas]
      survey_spec:
        <<: *survey
        spec:
          - {<<: *optional, variable: maas_version, question_name: The version to install}

  - <<: *job
    name: gpufleet ledger
    natural_key: &ledger_job {<<: *job_key, name: gpufleet ledger}
    description: Create or migrate the ledger
    playbook: ledger.yml
    survey_enabled: false
    related:
      credentials: [*ledger]

  - <<: *job
    name: gpufleet site
    natural_key: &site_job {<<: *job_key, name: gpufleet site}
    description: Bring the servers up, and keep them configured
    playbook: site.yml
    ask_tags_on_launch: true
    related:
      credentials: *all
      survey_spec:
        <<: *survey
        spec:
          - {<<: *switch, variable: bmc_pin_new_certs, question_name: Trust BMC certificates that are new}
          - {<<: *switch, variable: gpufleet_allow_disruption, question_name: Restart services and reboot idle nodes}
          - {<<: *optional, variable: os_confirmed_empty, question_name: Servers that may be wiped despite a doubt}
          - {<<: *optional, variable: bmc_repin, question_name: Servers whose BMC was replaced}

  - <<: *job
    name: gpufleet fabric
    natural_key: &fabric_job {<<: *job_key, name: gpufleet fabric}
    description: Check the cabling, the links and the switches
    playbook: fabric.yml
    related:
      credentials: [*ssh, *ufm, *ledger]
      survey_spec:
        <<: *survey
        spec:
          - {<<: *switch, variable: fabric_isolate, question_name: Take bad links out}
          - {<<: *switch, variable: fabric_burn_in, question_name: Put load on every link}

  - <<: *job
    name: gpufleet accept
    natural_key: &accept_job {<<: *job_key, name: gpufleet accept}
    description: Prove the idle nodes under load
    playbook: accept.yml
    related:
      credentials: [*ssh, *ufm, *ledger]
      survey_spec:
        <<: *survey
        spec:
          - <<: *needed
            variable: accept_level
            question_name: Level
            type: multiplechoice
            choices: [quick, standard, full, soak]
            default: quick
          - {<<: *switch, variable: accept_stop, question_name: Stop the run that is under way}

  - <<: *job
    name: gpufleet health
    natural_key: &health_job {<<: *job_key, name: gpufleet health}
    description: Report the health of every node
    playbook: health.yml
    ask_job_slice_count_on_launch: true
    related:
      credentials: *all
      survey_spec:
        <<: *survey
        spec:
          - {<<: *switch, variable: health_fresh, question_name: Run the checks now}
          - {<<: *switch, variable: bmc_pin_new_certs, question_name: Trust BMC certificates that are new}

  - <<: *job
    name: gpufleet heal
    natural_key: {<<: *job_key, name: gpufleet heal}
    description: One pass of repair. The inventory says what it may do
    playbook: heal.yml
    ask_job_slice_count_on_launch: true
    timeout: 3600
    related:
      credentials: *all
      survey_spec:
        <<: *survey
        spec:
          - {<<: *switch, variable: health_fresh, question_name: Run the checks now}

  - <<: *job
    name: gpufleet status
    natural_key: {<<: *job_key, name: gpufleet status}
    description: Say who is out, and why
    playbook: status.yml
    related:
      credentials: [*ssh, *ledger]
      survey_spec:
        <<: *survey
        spec:
          - {<<: *optional, variable: status_host, question_name: A host or serial whose history to show}

  - <<: *job
    name: gpufleet control
    natural_key: {<<: *job_key, name: gpufleet control}
    description: Hold or release hosts, pause repair, or reset the breaker
    playbook: control.yml
    related:
      credentials: [*ssh, *ledger]
      survey_spec:
        <<: *survey
        spec:
          - {<<: *needed, variable: control_reason, question_name: Why}
          - {<<: *optional, variable: control_hold, question_name: Hosts to hold}
          - {<<: *optional, variable: control_wait, question_name: Seconds to wait until they are idle, type: integer}
          - {<<: *optional, variable: control_release, question_name: Hosts to release}
          - {<<: *optional, variable: control_acknowledge, question_name: Hosts whose findings are known}
          - <<: *optional
            variable: control_pause
            question_name: Pause repair
            type: multiplechoice
            choices: ["true", "false"]
          - <<: *optional
            variable: control_reset_breaker
            question_name: Reset the breaker
            type: multiplechoice
            choices: ["true"]

  - <<: *job
    name: gpufleet upgrade
    natural_key: {<<: *job_key, name: gpufleet upgrade}
    description: Roll out what the inventory names, a canary first
    playbook: upgrade.yml
    related:
      credentials: *all
      survey_spec:
        <<: *survey
        spec:
          - <<: *needed
            variable: upgrade_what
            question_name: What to upgrade
            type: multiplechoice
            choices: [driver, firmware, kernel]
            default: driver
          - {<<: *optional, variable: upgrade_canary, question_name: Hosts to try first}

  - <<: *job
    name: gpufleet reimage
    natural_key: {<<: *job_key, name: gpufleet reimage}
    description: Wipe and reinstall the hosts that the limit names
    playbook: reimage.yml
    related:
      credentials: *all
      survey_spec:
        <<: *survey
        spec:
          - {<<: *optional, variable: reimage_unreachable, question_name: Hosts that cannot say whether they are idle}

  - <<: *job
    name: gpufleet train
    natural_key: {<<: *job_key, name: gpufleet train}
    description: Launch a supervised job on healthy nodes, or stop it
    playbook: train.yml
    related:
      credentials: *all
      survey_spec:
        <<: *survey
        spec:
          - {<<: *needed, variable: train_name, question_name: The job's name}
          - {<<: *needed, variable: train_directory, question_name: Its directory}
          - {<<: *optional, variable: train_command, question_name: Its command}
          - <<: *needed
            variable: train_nodes
            question_name: Nodes
            type: integer
            default: 1
          - <<: *optional
            variable: train_spares
            question_name: Spare nodes
            type: integer
          - {<<: *optional, variable: train_checkpoint_dir, question_name: Its checkpoints' directory}
          - {<<: *optional, variable: train_image, question_name: Container image}
          - {<<: *switch, variable: train_stop, question_name: Stop it instead}

  - <<: *job
    name: gpufleet diagnose
    natural_key: {<<: *job_key, name: gpufleet diagnose}
    description: Say why a job crashed, hung or slowed
    playbook: diagnose.yml
    related:
      credentials: [*ssh]
      survey_spec:
        <<: *survey
        spec:
          - {<<: *optional, variable: diagnose_job, question_name: The job's id or name}
          - {<<: *optional, variable: diagnose_logs, question_name: Its logs}

  - <<: *job
    name: gpufleet warm
    natural_key: {<<: *job_key, name: gpufleet warm}
    description: Put container images on the mirrors
    playbook: warm.yml
    related:
      credentials: [*ssh]
      survey_spec:
        <<: *survey
        spec:
          - {<<: *needed, variable: warm_images, question_name: Images}
          - {<<: *switch, variable: warm_nodes, question_name: Also on the nodes}

  - <<: *job
    name: gpufleet stage_data
    natural_key: {<<: *job_key, name: gpufleet stage_data}
    description: Copy a dataset to the nodes' scratch volumes
    playbook: stage_data.yml
    related:
      credentials: [*ssh]
      survey_spec:
        <<: *survey
        spec:
          - {<<: *needed, variable: stage_data_source, question_name: Bucket and path}
          - {<<: *switch, variable: stage_data_sharded, question_name: A shard for each node}

  - <<: *job
    name: gpufleet artifacts
    natural_key: {<<: *job_key, name: gpufleet artifacts}
    description: List what a site without the internet must bring in
    playbook: artifacts.yml
    related:
      survey_spec:
        <<: *survey
        spec:
          - <<: *optional
            variable: artifacts_release
            question_name: The system
            type: multiplechoice
            choices: [jammy, noble, bookworm, trixie]

workflow_job_templates:
  - name: gpufleet bring-up
    natural_key: &workflow {type: workflow_job_template, name: gpufleet bring-up, organization: *organization}
    description: Show what site.yml would do, wait for an approval, do it, and prove the result
    organization: *organization
    ask_limit_on_launch: true
    survey_enabled: true
    related:
      survey_spec:
        <<: *survey
        spec:
          - {<<: *switch, variable: bmc_pin_new_certs, question_name: Trust BMC certificates that are new}
      # Some servers of any delivery are broken, so a step that fails is followed by the next all the same.
      workflow_nodes:
        - identifier: ledger
          natural_key: &node {type: workflow_job_template_node, workflow_job_template: *workflow, identifier: ledger}
          unified_job_template: *ledger_job
          related:
            success_nodes: [&preview {<<: *node, identifier: preview}]
        - identifier: preview
          natural_key: *preview
          unified_job_template: *site_job
          job_type: check
          diff_mode: true
          related:
            always_nodes: [&approval {<<: *node, identifier: approval}]
        - identifier: approval
          natural_key: *approval
          related:
            create_approval_template:
              name: Wipe and install
              description: Read the preview. The next step flashes firmware, and wipes the servers that it would install.
              timeout: 86400
            success_nodes: [&install {<<: *node, identifier: install}]
        - identifier: install
          natural_key: *install
          unified_job_template: *site_job
          related:
            always_nodes: [&cabling {<<: *node, identifier: cabling}]
        - identifier: cabling
          natural_key: *cabling
          unified_job_template: *fabric_job
          related:
            always_nodes: [&proof {<<: *node, identifier: proof}]
        - identifier: proof
          natural_key: *proof
          unified_job_template: *accept_job
          extra_data: {accept_level: standard}
          related:
            always_nodes: [&report {<<: *node, identifier: report}]
        - identifier: report
          natural_key: *report
          unified_job_template: *health_job
