---
argument_specs:
  main:
    short_description: Bring BMC, BIOS and device firmware to each server's profile, a batch at a time
    description:
      - Updates the BMC, stages the other images, reboots once and reads the versions back.
      - A server that runs an OS is rebooted from that OS, and only if the busy probe allows it.
      - It leaves C(_firmware) with C(failed_hosts) and C(powered_on_hosts), and then drops the hosts that failed.
    options:
      firmware_images:
        description:
          - Each has C(component), C(version), C(checksum), and C(src) or C(url). A host that has none is not contacted.
          - Set it in the inventory, where the fleet task reads it.
        type: list
        elements: dict
        default: []
      firmware_batch_size:
        description: How many servers may be in the middle of an update.
        type: int
        default: 16
      firmware_canary_count:
        description: How many servers may hold an image that has not yet succeeded on any. 0 starts with a whole batch.
        type: int
        default: 1
      firmware_max_failures:
        description: An image that has failed on this many servers, in any run, goes to no more.
        type: int
        default: 2
      firmware_forget_failures:
        description: Start by forgetting the images' earlier failures. Give it for one run, with C(-e).
        type: bool
        default: false
      firmware_repin_after_update:
        description: Pin the certificate with which a BMC comes back from its update. Otherwise a new one fails it.
        type: bool
        default: false
      firmware_timeout:
        description: Seconds that one server's updates may take.
        type: int
        default: 7200
      firmware_settle_timeout:
        description: Seconds that a BMC gets to show an effect, such as the new version once its task has ended.
        type: int
        default: 600
      firmware_hosts:
        description: The hosts to serve. By default, all of the play's. C(site.yml) sets this and the next two.
        type: list
        elements: str
      firmware_cold_hosts:
        description: The hosts on which no OS runs. Their BMC restarts them without asking.
        type: list
        elements: str
        default: []
      firmware_held_hosts:
        description: The hosts to which nothing is written, each with the reason.
        type: dict
        default: {}
