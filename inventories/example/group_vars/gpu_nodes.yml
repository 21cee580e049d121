---
# A profile says what the server model should hold. This one starts from a built-in one.
node_profile: our_xe9680
gpufleet_profiles:
  our_xe9680:
    extends: dell_xe9680
    bios:
      LogicalProc: Disabled
    # As ordered, so that a part that is missing is noticed.
    # host: {dimms: 32, nvme_drives: 8, power_supplies: 6}
    # With firmware_images, these are installed: see docs/firmware.md.
    # versions: {bmc: 7.20.10.05, bios: 2.2.8}

gpu_driver_version: "580.95.05"
gpu_driver_ecc: true

# The first rail gets an IPoIB address, which ends as ansible_host does. List a subnet for each further rail.
infiniband_ipoib_subnets:
  - 10.100.0.0/16

# Stripe the empty NVMe drives into /scratch.
# os_scratch_type: mdraid

# A node without these is faulty. docs/site-rules.md has the checks' other settings.
# health_require:
#   mounts: [/scratch]

# For every other setting: ansible-doc -t role gpufleet.cluster.gpu_driver (or bios, os, docker, health, ...)
