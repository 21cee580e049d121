---
argument_specs:
  main:
    short_description: Set up Slurm, or add the hooks of self-repair to an existing one
    description:
      - C(site.yml) runs it after the gate where C(gpufleet_scheduler) is C(slurm). See C(docs/slurm.md).
      - The workers are the group C(gpu_nodes). The controller is C(gpufleet_scheduler_host), or the first of C(head).
      - The hooks drain no more nodes than C(heal_max_out) and C(heal_max_per_hour) allow.
    options:
      slurm_install:
        description: Whether to install and configure Slurm. Without it, no file of the site's Slurm is changed.
        type: bool
        default: false
      slurm_prolog:
        description: Whether a faulty node refuses a job that is about to start, and sends it back to the queue.
        type: bool
        default: false
      slurm_self_drain:
        description: Whether a node drains itself as soon as it finds a hard fault.
        type: bool
        default: false
      slurm_node_name:
        description: Slurm's name for the host, if it is not the first label of its name in the inventory.
        type: str
        default: ""
      slurm_bin_dir:
        description: Where an existing Slurm has C(scontrol), if that is not on the system's path.
        type: str
        default: ""
      slurm_conf:
        description: Where an existing Slurm has C(slurm.conf), if its commands do not find it by themselves.
        type: str
        default: ""
      slurm_cluster_name:
        description: Slurm's C(ClusterName). Slurm refuses to start once it has been changed.
        type: str
        default: gpufleet
      slurm_address:
        description: The address at which the other hosts reach this one. By default C(node_address), or else C(ansible_host).
        type: str
        default: ""
      slurm_partitions:
        description: Each partition's keys, by its name. C(Nodes) is C(ALL) unless given.
        type: dict
        default:
          gpu: {Default: true}
      slurm_settings:
        description: Keys of C(slurm.conf), laid over the role's. C(null) drops one.
        type: dict
        default: {}
      slurm_cgroup_settings:
        description: The same for C(cgroup.conf).
        type: dict
        default: {}
      slurm_node_options:
        description: Keys of the host's C(NodeName) line, laid over those from its profile. Set it in the inventory.
        type: dict
        default: {}
