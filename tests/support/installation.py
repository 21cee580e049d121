"""Install the collection as a user would: into an empty path, with no checkout and no ansible.cfg."""

import shutil
import subprocess

from tests.support.playbooks import PROJECT, run_ansible


def copy_of_the_project(directory):
    ignored = shutil.ignore_patterns(".git", ".venv*", ".*_cache", "__pycache__", ".ansible", "build")
    return shutil.copytree(PROJECT, directory / "repository", symlinks=True, ignore=ignored)


def from_tarball(directory, project=PROJECT):
    built = run_ansible(directory, "ansible-galaxy", "collection", "build", project, "--output-path", directory)
    assert built.returncode == 0, built.stdout
    return next(directory.glob("gpufleet-cluster-*.tar.gz"))


def from_git(directory):
    """A repository of the working tree, so that what is not committed yet is tested too."""
    repository = copy_of_the_project(directory)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", "Snapshot"]):
        subprocess.run([*git, *command], check=True)
    return f"git+file://{repository}"


def install(directory, source):
    """Return the environment in which Ansible finds that copy alone."""
    (directory / "ansible.cfg").write_text("")
    bare = {"ANSIBLE_CONFIG": str(directory / "ansible.cfg"), "ANSIBLE_COLLECTIONS_PATH": str(directory / "installed")}
    installed = run_ansible(directory, "ansible-galaxy", "collection", "install", source, env=bare)
    assert installed.returncode == 0, installed.stdout
    return bare
