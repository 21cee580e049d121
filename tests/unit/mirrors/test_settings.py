import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.image_names import Image
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.schema import size
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.service_hosts import ServiceHost
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.authority import Authority
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.client import in_turn_for
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.file_accounts import OwnAccounts
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.file_layout import Layout
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.files import (
    STORE,
    file_components,
    refuse_another_store,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.registry import registry_component
from tests.support.mirrors import files, registries

SECRET = "hunter2"
DIGEST = f"sha256:{'a' * 64}"
HOSTS = [ServiceHost(f"m{number}", f"10.0.0.{number}") for number in range(1, 6)]
BUCKET = {"name": "data", "upstream": "s3://lake/sets/", "access_key": "key", "secret_key": SECRET}
PRIVATE = {"name": "nvcr.io", "username": "$oauthtoken", "password": SECRET}


@pytest.mark.parametrize(
    ("name", "in_full", "on_mirror"),
    [
        ("ubuntu", "docker.io/library/ubuntu:latest", "docker.io/library/ubuntu"),
        ("index.docker.io/team/app:1.0", "docker.io/team/app:1.0", "docker.io/team/app"),
        ("ubuntu:24.04", "docker.io/library/ubuntu:24.04", "docker.io/library/ubuntu"),
        (f"nvcr.io/nvidia/pytorch:25.09@{DIGEST}", f"nvcr.io/nvidia/pytorch@{DIGEST}", "nvcr.io/nvidia/pytorch"),
        ("harbor:8443/a/b/c", "harbor:8443/a/b/c:latest", "harbor.8443/a/b/c"),
    ],
)
def test_an_images_name_is_read_as_docker_reads_it(name, in_full, on_mirror):
    assert (str(Image.named(name)), Image.named(name).on_mirror) == (in_full, on_mirror)


@pytest.mark.parametrize("name", ["", "Ubuntu", "--help", "a/../b", "https://nvcr.io/a", "a:b:c", "a@sha256:12", "a b"])
def test_what_is_no_images_name_is_refused(name):
    with pytest.raises(FleetError, match="is not the name of an image"):
        Image.named(name)


@pytest.mark.parametrize(("text", "gibibytes"), [("500G", 500), ("2 TiB", 2048), ("1.5gb", 1.5), ("512M", 0.5)])
def test_sizes(text, gibibytes):
    assert size(text, "max_size") == gibibytes * 2**30


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"upstreams": PRIVATE}, "must be a list of mappings"),
        ({"upstreams": [[PRIVATE]]}, "must be a list of mappings"),
        ({"upstreams": [PRIVATE, PRIVATE]}, "has nvcr.io twice"),
        ({"upstreams": [PRIVATE | {"name": "https://nvcr.io"}]}, "as it stands in an image's name"),
        ({"upstreams": [{"name": "site.internal"}]}, "the site's own registry"),
        ({"upstreams": [{"name": "a.io", "pasword": SECRET}]}, "Did you mean password"),
        ({"upstreams": [{"name": "a.io", "password": SECRET}]}, "both a username and a password"),
        ({"upstreams": [{"name": "a.io", "url": f"https://ada:{SECRET}@a.io"}]}, "no path, user name or password"),
        ({"users": [{"name": "ada", "password": [SECRET]}]}, "one line of text"),
        ({"users": [{"name": "a:b", "password": SECRET}]}, "a name of letters"),
        ({"path": "/srv/a b"}, "an absolute path"),
        ({"path": "/srv/../etc"}, "an absolute path"),
        ({"max_size": "500"}, "a size such as 500G"),
        ({"port": 443}, "from 1024"),
        ({"allowed_networks": ["10.0.0.0/8; allow all"]}, "must be a network"),
    ],
)
def test_a_slip_in_the_registrys_settings_is_named_without_a_password(given, complaint):
    with pytest.raises(FleetError, match=complaint) as refusal:
        registries.settings_with(**given)
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"buckets": [BUCKET | {"name": "gpufleet"}]}, "needs the name gpufleet"),
        ({"buckets": [BUCKET | {"upstream": "s3://lake/a -dir=/"}]}, "like s3://bucket/prefix"),
        ({"buckets": [BUCKET | {"secret_key": f"{SECRET} x"}]}, "no spaces, quotes"),
        ({"buckets": [BUCKET | {"secret_key": f"x;{SECRET}"}]}, "or semicolons"),
        ({"buckets": [BUCKET | {"secret_key": None}]}, "secret_key is missing"),
        ({"users": [{"name": "ada", "secret_key": SECRET, "read": "dta"}]}, "Did you mean data"),
        ({"users": [{"name": "ada", "secret_key": SECRET, "write": "data"}]}, "which is a cache"),
        ({"users": [{"name": "anonymous", "secret_key": SECRET}]}, "cannot be called anonymous"),
        ({"archive_checksum": "abc"}, "sha256: and 64 digits"),
    ],
)
def test_a_slip_in_the_file_mirrors_settings_is_named_without_a_key(given, complaint):
    with pytest.raises(FleetError, match=complaint) as refusal:
        files.settings_with(**{"buckets": [BUCKET]} | given)
    assert SECRET not in str(refusal.value)


def components(state, hosts, **given):
    settings = files.settings_with(**{"buckets": [BUCKET]} | given)
    return file_components(settings, Layout(hosts, 8333), hosts[0], OwnAccounts(state), is_new=False)


def test_secrets_are_only_in_files_that_are_kept_secret(tmp_path):
    settings = registries.settings_with(upstreams=[PRIVATE], users=[{"name": "ada", "password": SECRET}])
    both = [registry_component(settings, HOSTS, HOSTS[0], Authority(tmp_path)), *components(tmp_path, HOSTS)]
    written = [file for component in both for file in component["files"]]

    assert {file["mode"] for file in written if "secret_content" in file} == {"0640"}
    assert SECRET in str(written)
    assert "PRIVATE KEY" in str(written)
    in_the_open = str(
        [{**component, "files": [file.get("content") for file in component["files"]]} for component in both]
    )
    assert SECRET not in in_the_open
    assert "PRIVATE KEY" not in in_the_open


def test_a_new_bucket_user_or_host_leaves_the_engine_alone(tmp_path):
    user = {"name": "ada", "secret_key": SECRET, "read": "more"}
    before = components(tmp_path, HOSTS[:3])
    after = components(tmp_path, HOSTS, buckets=[BUCKET, BUCKET | {"name": "more"}], users=[user])

    changed = [new for old, new in zip(before, after, strict=True) if old != new]
    assert changed
    assert any(component.get("disruptive") for component in after)
    assert not any(component.get("disruptive") for component in changed)


def test_hosts_may_be_added_but_the_voters_and_the_directory_may_not_change(tmp_path):
    written = [file for component in components(tmp_path, HOSTS[:3]) for file in component["files"]]
    recorded = next(file["content"] for file in written if file["path"] == STORE)

    refuse_another_store(recorded, files.settings_with(), Layout(HOSTS, 8333))
    for hosts, given in [(HOSTS[:1], {}), (HOSTS[1:4], {}), (HOSTS[:3], {"path": "/srv/other"})]:
        with pytest.raises(FleetError, match="would lose them"):
            refuse_another_store(recorded, files.settings_with(**given), Layout(hosts, 8333))


def test_the_nginx_of_ubuntu_22_04_is_given_nothing_that_it_does_not_know(tmp_path):
    old, new = (
        str(registry_component(registries.settings_with(), HOSTS, HOSTS[0], Authority(tmp_path), has_old_nginx))
        for has_old_nginx in (True, False)
    )

    assert ("min_free" in old, "min_free" in new, "nginx -e" in old) == (False, True, False)


@pytest.mark.parametrize(
    ("hosts", "complaint"), [(HOSTS[:2], "Two hosts cannot"), ([ServiceHost("a", "a.example")], "needs an IP address")]
)
def test_hosts_that_cannot_make_a_file_mirror_are_refused(hosts, complaint):
    with pytest.raises(FleetError, match=complaint):
        Layout(hosts, 8333)


def test_nodes_are_spread_over_the_mirrors():
    firsts = [in_turn_for(f"gpu{number:03}", HOSTS[:3])[0] for number in range(511)]

    assert all(140 < firsts.count(host) < 200 for host in HOSTS[:3])
