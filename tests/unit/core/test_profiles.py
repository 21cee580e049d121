import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.builtin_profiles import BUILTIN_PROFILES
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.profiles import (
    Profile,
    parse_profile,
    resolve_profile,
)


@pytest.mark.parametrize("name", BUILTIN_PROFILES)
def test_a_built_in_profile_survives_the_trip_to_a_host(name):
    profile = resolve_profile(name)

    assert profile.gpus.count
    assert parse_profile(profile.to_dict()) == profile


def test_no_name_expects_nothing():
    assert resolve_profile(None) == Profile()


@pytest.mark.parametrize("name", ["ours", "dell_xe9680"])
def test_a_site_profile_adds_replaces_and_drops_settings(name):
    own = {"extends": "dell_xe9680", "gpus": {"count": 4}, "bios": {"LogicalProc": "Disabled", "ErrPrompt": None}}

    profile = resolve_profile(name, {name: own})

    assert (profile.gpus.count, profile.fabric.rate_gbps) == (4, 400)
    assert profile.bios["LogicalProc"] == "Disabled"
    assert profile.bios["SysProfile"] == "PerfOptimized"
    assert "ErrPrompt" not in profile.bios


@pytest.mark.parametrize(
    ("site", "advice"),
    [
        ({"a": {"extends": "dell_xe9860"}}, "Did you mean dell_xe9680"),
        ({"a": {"gpu": {"count": 8}}}, "Did you mean gpus"),
        ({"a": {"gpus": {"cuont": 8}}}, "Did you mean count"),
        ({"a": {"gpus": {"count": "eight"}}}, "must be a whole number"),
        ({"a": {"fabric": {"adapters": "mlx5_0"}}}, "must be a list"),
        ({"a": {"gpus": 8}}, "must be a mapping"),
        ({"a": {"extends": "b"}, "b": {"extends": "a"}}, "circle"),
    ],
)
def test_a_mistake_in_a_profile_never_passes_for_unchecked(site, advice):
    with pytest.raises(FleetError, match=advice):
        resolve_profile("a", site)
