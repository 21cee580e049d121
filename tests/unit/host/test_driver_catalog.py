import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.driver.catalog import (
    KERNEL_METAPACKAGE,
    Driver,
    driver_packages,
    fabric_manager_packages,
)


@pytest.mark.parametrize(
    ("driver", "distribution", "packages", "fabric_manager"),
    [
        (Driver("570.172.08"), "ubuntu", "nvidia-driver-570-open", "nvidia-fabricmanager-570"),
        (Driver("575.57.08", open_modules=False), "ubuntu", "cuda-drivers-575", "nvidia-fabricmanager-575"),
        (Driver("580.95.05"), "ubuntu", "nvidia-driver-580-open", "nvidia-fabricmanager libnvidia-nscq"),
        (Driver("590.48.01"), "ubuntu", "nvidia-open", "nvidia-fabricmanager libnvidia-nscq"),
        (Driver("590.48.01", open_modules=False), "ubuntu", "cuda-drivers", "nvidia-fabricmanager libnvidia-nscq"),
        (
            Driver("590.48.01", "canonical"),
            "ubuntu",
            "nvidia-headless-590-server-open nvidia-utils-590-server",
            "nvidia-fabricmanager-590 libnvidia-nscq-590",
        ),
        (
            Driver("535.261.03", "canonical", open_modules=False),
            "ubuntu",
            "nvidia-headless-535-server nvidia-utils-535-server",
            "nvidia-fabricmanager-535 libnvidia-nscq-535",
        ),
        (Driver("570.172.08"), "debian", "nvidia-driver-cuda nvidia-kernel-open-dkms", "nvidia-fabricmanager-570"),
        (
            Driver("580.95.05", open_modules=False),
            "debian",
            "nvidia-driver-cuda nvidia-kernel-dkms",
            "nvidia-fabricmanager",
        ),
    ],
)
def test_package_names_follow_system_source_and_branch(driver, distribution, packages, fabric_manager):
    assert driver_packages(driver, distribution) == packages.split()
    assert fabric_manager_packages(driver, distribution) == fabric_manager.split()


@pytest.mark.parametrize(("version", "cuda"), [("535.261.03", 12), ("575.57.08", 12), ("580.95.05", 13)])
def test_dcgm_follows_the_drivers_cuda(version, cuda):
    assert Driver(version).cuda_major == cuda


@pytest.mark.parametrize("version", ["580", "latest", "580.95.05-1", "470.256.02", ""])
def test_a_version_that_cannot_be_pinned_is_refused(version):
    with pytest.raises(FleetError):
        Driver(version)


@pytest.mark.parametrize(("source", "distribution"), [("canonical", "debian"), ("nvidia", "rhel")])
def test_a_system_without_such_packages_is_refused(source, distribution):
    with pytest.raises(FleetError, match="Ubuntu"):
        driver_packages(Driver("580.95.05", source), distribution)


@pytest.mark.parametrize(
    ("name", "is_metapackage"),
    [
        ("linux-generic", True),
        ("linux-image-generic-hwe-22.04", True),
        ("linux-headers-amd64", True),
        ("linux-image-cloud-amd64", True),
        ("linux-nvidia", True),
        ("linux-image-5.15.0-119-generic", False),
        ("linux-aws-headers-5.15.0-1066", False),
        ("linux-firmware", False),
        ("linux-libc-dev", False),
    ],
)
def test_only_the_kernels_metapackages_are_held(name, is_metapackage):
    assert bool(KERNEL_METAPACKAGE.fullmatch(name)) == is_metapackage
