"""What each role downloads for a host. Tests compare it with the roles' tasks, and with what the lab has installed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ...module_utils._node.driver.catalog import Driver, driver_packages, fabric_manager_packages
from ...module_utils._node.efa.installer import Installer
from .._bringup.inventory_rules import CLUSTER_GROUPS
from .._mirrors import files, package_cache, registry
from .._monitoring import client as monitored
from .._monitoring import grafana
from .._monitoring import server as monitoring
from .artifact import BOOT_IMAGE, FILE, IMAGE, REPOSITORY, SNAP, Artifact, download
from .planned_host import RUNNING_KERNEL, PlannedHost

_CLUSTER = set(CLUSTER_GROUPS)
_HEADERS = f"linux-headers-{RUNNING_KERNEL}"
_MAAS_IMAGES = "http://images.maas.io/ephemeral-v3/stable/"


def _first_server(host: PlannedHost) -> Iterator[Artifact]:
    if "maas" in host.groups and "://" in (image := host.get("first_server_iso")):
        yield download(FILE, image, "first_server_iso", f"sha256:{host.get('first_server_iso_sha256')}")


def _maas(host: PlannedHost) -> Iterator[Artifact]:
    if host.flag("maas_install", False):
        yield from host.packages(["postgresql", "snapd"])
        if not host.get("maas_snap_files"):
            version = host.get("maas_version") or host.get("_maas_versions").get(host.version, "latest")
            yield Artifact(SNAP, f"maas --channel={version}/stable", "maas_snap_files")
    if "maas" in host.groups or ("gpu_nodes" in host.groups and host.get("maas_url")):
        yield download(REPOSITORY, host.get("maas_image_source_url", _MAAS_IMAGES), "maas_image_source_url")
        # Where it is not set, maas_images is worked out from every GPU node.
        is_known = "maas" in host.groups or host.is_set("maas_images")
        named_by_settings = [setting["value"] for setting in host.get("_maas_release_settings")]
        for release in (*host.names("maas_images" if is_known else "os_distro_series"), *named_by_settings):
            for architecture in host.names("maas_image_architectures"):
                yield Artifact(BOOT_IMAGE, f"{release} {architecture}", "maas_image_source_url")


def _firmware(host: PlannedHost) -> Iterator[Artifact]:
    return _images_by_url(host, "firmware_images")


def _os(host: PlannedHost) -> Iterator[Artifact]:
    if not (host.groups & _CLUSTER and host.flag("os_enabled", True)):
        return
    if "maas" not in host.groups:
        yield from host.packages(["chrony"])
    if "gpu_nodes" in host.groups:
        yield from host.packages(host.get("_os_scratch_packages").get(host.get("os_scratch_type"), []))
        if host.get("os_kernel"):
            yield from host.packages(host.names("os_kernel_packages") or host.names("_os_kernel_packages"))


def _docker(host: PlannedHost) -> Iterator[Artifact]:
    if "gpu_nodes" in host.groups and host.flag("docker_enabled", True):
        yield from _docker_packages(host)


def _infiniband(host: PlannedHost) -> Iterator[Artifact]:
    if not ("gpu_nodes" in host.groups and host.flag("infiniband_enabled", False)):
        return
    if host.get("_infiniband_profile")["fabric"]["kind"] == "efa":
        installer = Installer(*(str(host.get(f"infiniband_efa_{part}")) for part in ("url", "version", "checksum")))
        yield download(FILE, installer.url, "infiniband_efa_url", f"sha256:{installer.digest}")
        yield from host.packages(["dkms", _HEADERS])
        return
    yield from _rdma_stack(host)
    yield from _images_by_url(host, "infiniband_firmware_images")
    if host.get("infiniband_firmware_images") or host.get("infiniband_adapter_settings"):
        yield from host.packages(["mstflint"])
    if host.flag("infiniband_disable_acs", True):
        yield from host.packages(["pciutils"])


def _subnet_manager(host: PlannedHost) -> Iterator[Artifact]:
    if not (host.groups & {"ufm", "opensm"} and host.flag("infiniband_manager_enabled", True)):
        return
    yield from _rdma_stack(host)
    if host.get("infiniband_manager") == "opensm":
        yield from host.packages(["opensm"])
    else:
        yield from _docker_packages(host)
        yield Artifact(IMAGE, host.get("infiniband_ufm_image"), "infiniband_ufm_image")


def _gpu_driver(host: PlannedHost) -> Iterator[Artifact]:
    if not ("gpu_nodes" in host.groups and host.flag("gpu_driver_enabled", True)):
        return
    cuda, toolkit = host.get("_gpu_driver_repositories")
    yield from _repositories([cuda], "gpu_driver_repository_url")
    yield from _repositories([toolkit], "gpu_driver_container_toolkit_url")

    version, distribution = str(host.get("gpu_driver_version")), host.distribution.lower()
    driver = Driver(version, host.get("gpu_driver_source"), host.flag("gpu_driver_open_modules", True))
    names = driver_packages(driver, distribution)
    if host.get("gpu_driver_fabric_manager") == "auto" or host.flag("gpu_driver_fabric_manager", True):
        names += fabric_manager_packages(driver, distribution)
    yield from host.packages([*(f"{name}={version}-*" for name in names), _HEADERS])

    installed = host.with_registered({"_gpu_driver_install": {"cuda_major": driver.cuda_major}})
    yield from host.packages(installed.get("_gpu_driver_dcgm_packages"))
    if host.flag("docker_enabled", True):
        yield from host.packages(host.names("_gpu_driver_toolkit_packages"))


def _observability(host: PlannedHost) -> Iterator[Artifact]:
    if not (host.groups & _CLUSTER and host.flag("observability_enabled", True)):
        return
    if host.flag("observability_node_exporter", True):
        yield from host.packages([monitored.NODE_EXPORTER])
    if host.flag("observability_dcgm_exporter", False):
        yield from host.packages([monitored.DCGM_EXPORTER])
    if host.flag("observability_journals", True):
        yield from host.packages([monitored.JOURNAL_TOOLS])
    if "head" in host.groups:
        yield from host.packages(monitoring.PACKAGES)
        if host.is_set("observability_grafana_password"):
            address = host.get("observability_grafana_repository_url")
            yield from _repositories([grafana.repository(address)], "observability_grafana_repository_url")
            yield from host.packages(grafana.PACKAGES)


def _registry_mirror(host: PlannedHost) -> Iterator[Artifact]:
    if "mirrors" in host.groups:
        yield from host.packages(registry.PACKAGES)
        yield from _container_images(host, "registry_mirror_images", "warm_images")


def _file_mirror(host: PlannedHost) -> Iterator[Artifact]:
    if "mirrors" in host.groups and host.has_entries("file_mirror_buckets"):
        checksum = host.get("file_mirror_archive_checksum")
        yield download(FILE, host.get("file_mirror_archive_url"), "file_mirror_archive_url", checksum)
        yield from host.packages(files.packages(is_replicated=len(host.get("file_mirror_hosts")) > 1))


def _package_cache(host: PlannedHost) -> Iterator[Artifact]:
    if "mirrors" in host.groups and host.flag("package_cache_enabled", False):
        yield from host.packages(package_cache.PACKAGES)


def _stage_data(host: PlannedHost) -> Iterator[Artifact]:
    if "gpu_nodes" in host.groups and host.get("groups").get("mirrors"):
        yield from host.packages(["rclone"])


def _shared_storage(host: PlannedHost) -> Iterator[Artifact]:
    types = host.get("_shared_storage_types") if host.groups & _CLUSTER else []
    if "nfs" in types:
        yield from host.packages(["nfs-common"])
    if "lustre" in types:
        yield from _repositories(host.get("shared_storage_lustre_repositories"), "shared_storage_lustre_repositories")
        yield from host.packages(host.names("_shared_storage_lustre_packages"))


def _health(host: PlannedHost) -> Iterator[Artifact]:
    if "gpu_nodes" in host.groups and host.flag("health_enabled", True):
        yield from host.packages(host.names("health_packages"))
        yield from _container_images(host, "health_container_image")


def _acceptance(host: PlannedHost) -> Iterator[Artifact]:
    if "gpu_nodes" in host.groups and host.flag("accept_install_tools", True):
        yield from _repositories(host.get("acceptance_repositories"), "acceptance_repositories")
        yield from host.packages([*host.names("acceptance_perftest_packages"), *host.names("acceptance_dcgm_packages")])
    if "gpu_nodes" in host.groups and not host.get("accept_python"):
        yield Artifact(IMAGE, host.get("_acceptance_image"), "accept_image")


def _train(host: PlannedHost) -> Iterator[Artifact]:
    if "gpu_nodes" in host.groups:
        yield from _container_images(host, "train_image")


def _slurm(host: PlannedHost) -> Iterator[Artifact]:
    if not (host.groups & _CLUSTER and host.get("gpufleet_scheduler") == "slurm" and host.flag("slurm_install", False)):
        return
    if host.get("inventory_hostname") == host.get("_slurm_controller"):
        yield from host.packages(host.names("_slurm_controller_packages"))
    if "gpu_nodes" in host.groups:
        yield from host.packages(host.names("_slurm_worker_packages"))


def _docker_packages(host: PlannedHost) -> Iterator[Artifact]:
    return host.packages(host.names("docker_packages") or host.names("_docker_distribution_packages"))


def _rdma_stack(host: PlannedHost) -> Iterator[Artifact]:
    stack = host.get("_infiniband_stacks")[host.get("infiniband_stack")]
    yield from _repositories(stack["repositories"], "infiniband_doca_url")
    yield from host.packages(stack["packages"])


def _repositories(repositories: Iterable[Mapping[str, Any]], variable: str) -> Iterator[Artifact]:
    for repository in repositories:
        yield download(REPOSITORY, repository["url"], variable)
        yield download(FILE, repository["key_url"], variable)


def _images_by_url(host: PlannedHost, variable: str) -> Iterator[Artifact]:
    for image in host.get(variable):
        if image.get("url"):
            yield download(FILE, image["url"], variable, image.get("checksum"))


def _container_images(host: PlannedHost, *variables: str) -> Iterator[Artifact]:
    return (Artifact(IMAGE, name, variable) for variable in variables for name in host.names(variable))


DOWNLOADS: dict[str, Callable[[PlannedHost], Iterable[Artifact]]] = {
    "first_server": _first_server,
    "maas": _maas,
    "firmware": _firmware,
    "os": _os,
    "docker": _docker,
    "infiniband": _infiniband,
    "subnet_manager": _subnet_manager,
    "gpu_driver": _gpu_driver,
    "observability": _observability,
    "registry_mirror": _registry_mirror,
    "file_mirror": _file_mirror,
    "package_cache": _package_cache,
    "stage_data": _stage_data,
    "shared_storage": _shared_storage,
    "health": _health,
    "accept": _acceptance,
    "slurm": _slurm,
    "train": _train,
}
"""By the stage or the playbook that downloads them."""
