---
argument_specs:
  main:
    short_description: Install MAAS, and set up what machines need to boot from it
    description:
      - The tag maas_install installs PostgreSQL and MAAS on Ubuntu 22.04 or 24.04.
      - The tag maas_site sets up settings, subnets, ranges, SSH keys, images, the package mirror and DHCP through
        MAAS's API. It works on any MAAS, and removes nothing.
    options:
      maas_install:
        description: Whether to install MAAS on this host. By default, if it is in the group maas.
        type: bool
      maas_version:
        description: 3.4, 3.5, 3.6 or 3.7. By default 3.5 on Ubuntu 22.04, and 3.7 on 24.04. Never upgraded.
        type: raw
      maas_internal_url:
        description: Where booting machines reach MAAS. By default port 5240 of node_address, or else of ansible_host.
        type: str
      maas_admin_username:
        description: The administrator.
        type: str
        default: admin
      maas_admin_email:
        description: The administrator's address.
        type: str
        default: admin@maas.invalid
      maas_admin_password:
        description: The administrator's first password, for the web UI. Needed only to make the account.
        type: str
      maas_database_name:
        description: The database.
        type: str
        default: maasdb
      maas_database_user:
        description: The role that owns it.
        type: str
        default: maas
      maas_database_port:
        description: The port of the host's PostgreSQL.
        type: int
        default: 5432
      maas_snap_proxy:
        description: An HTTP proxy to the snap store.
        type: str
        default: ""
      maas_snap_files:
        description: Instead of the store, the host's files from `snap download`, for snapd, MAAS's base and MAAS, in that order.
        type: list
        elements: str
        default: []
      maas_url:
        description: Where maas_delegate_to reaches the API. By default maas_internal_url.
        type: str
      maas_api_key:
        description: An administrator's API key. Without it, the MAAS on this host is asked for one.
        type: str
      maas_ca_path:
        description: The authority that signed MAAS's certificate.
        type: str
        default: ""
      maas_validate_certs:
        description: Whether to verify that certificate.
        type: bool
        default: true
      maas_delegate_to:
        description: The host from which the API is reached.
        type: str
        default: localhost
      maas_images:
        description: The releases to import, besides the commissioning one. By default each GPU node's os_distro_series.
        type: list
        elements: str
      maas_image_architectures:
        description: The architectures to import.
        type: list
        elements: str
        default: [amd64]
      maas_image_source_url:
        description: A mirror of MAAS's images. Empty leaves the source as it is.
        type: str
        default: ""
      maas_image_timeout:
        description: Seconds to wait for the import.
        type: int
        default: 3600
      maas_subnets:
        description: The networks that machines boot on.
        type: list
        elements: dict
        default: []
        options:
          cidr:
            description: The network, such as 10.0.0.0/22.
            type: str
            required: true
          name:
            description: Its name in MAAS.
            type: str
          gateway_ip:
            description: The default gateway of its machines.
            type: str
          dns_servers:
            description: Their name servers, instead of MAAS's own.
            type: list
            elements: str
          fabric:
            description: The name of its fabric.
            type: str
          vid:
            description: The tag of its VLAN.
            type: int
          dynamic_range:
            description: What DHCP lends to machines that commission. It must hold no host's ansible_host.
            type: dict
            options: &limits
              start_ip:
                description: The first address.
                type: str
                required: true
              end_ip:
                description: The last address.
                type: str
                required: true
          reserved_ranges:
            description: What MAAS never assigns unasked.
            type: list
            elements: dict
            options:
              <<: *limits
              comment:
                description: What it is for.
                type: str
          dhcp:
            description: Whether MAAS serves DHCP there. By default it does if there is a dynamic_range.
            type: bool
          primary_rack:
            description: The rack controller that serves it. Needed only where several could.
            type: str
          secondary_rack:
            description: The one that takes over.
            type: str
          relay_to:
            description: For a routed subnet, the subnet to which its router relays DHCP. It needs a vid or a fabric.
            type: str
          allow_other_server:
            description: Serve DHCP although MAAS has seen another server there.
            type: bool
      maas_machines_at_once:
        description: How many machines a dynamic range must have room for. By default all of the subnet's hosts.
        type: raw
      maas_ssh_keys:
        description: Public keys for the account ubuntu of each new machine. The controller's must be among them.
        type: list
        elements: str
        default: []
      maas_settings:
        description: MAAS's settings, by its own names.
        type: dict
        default: {}
      maas_secret_settings:
        description: Settings to keep out of diffs and logs.
        type: dict
        default: {}
      maas_package_mirror:
        description: A mirror of Ubuntu's amd64 archive, with main and universe. Empty leaves the address as it is.
        type: str
        default: ""
      maas_package_mirror_key:
        description: The armoured key that signs it, if that is not Ubuntu's.
        type: str
        default: ""
      maas_package_mirror_verify:
        description: Whether to ask a new mirror for main and universe first, from maas_delegate_to.
        type: bool
        default: true
