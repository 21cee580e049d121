"""What can be planted. Faults of the fabric itself are planted there, and UFM notices them."""

LASTING = {
    "empty-replies": "Reads answer `200 {}`. The target, if any, is the start of the paths, such as /resources/links",
    "unavailable": "Every request answers 503, as while UFM starts",
    "lost-replies": "A write is carried out, and the connection closes without a reply",
    "slow-changes": "A write is accepted, and takes effect only after three more requests",
    "ignored-changes": "A write is accepted, and never takes effect",
    "failing-jobs": "Each action's job ends with errors and changes nothing",
    "hot-switch": "A switch is at 92 C",
    "failed-fan": "Fan 2 of a switch has failed",
    "failed-supply": "Supply 2 of a switch has failed",
    "unmanaged-switch": "UFM cannot log in to a switch, so it shows no modules and no temperature",
    "hot-transceiver": "The transceiver in a port is at 78 C",
    "high-ber": "A port's symbol bit error rate is above the critical threshold",
    "raised-ber": "A port's symbol bit error rate is above the warning threshold",
    "reported-port": "The manager lists a port as unhealthy for FLAPPING, and goes on routing over it",
}
PASSING = {
    "switch-reboot": "A switch and all its links go down and come back, with the burst of events that this brings",
    "manager-failover": "The standby manager takes over",
}
FAULTS = LASTING | PASSING

OF_SWITCHES = ("hot-switch", "failed-fan", "failed-supply", "unmanaged-switch", "switch-reboot")
OF_PORTS = ("hot-transceiver", "high-ber", "raised-ber", "reported-port")
