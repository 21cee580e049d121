"""Accounts are made by the real useradd and usermod, under a temporary root."""

import base64
import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._core import commands
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.users.plan import plan_users
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.users.wishes import User, problems_in_list

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files to other users")


def public_key(seed):
    blob = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes([seed]) * 32
    return f"ssh-ed25519 {base64.b64encode(blob).decode()}"


LAPTOP, DESKTOP, OWN = (f"{public_key(seed)} key {seed}" for seed in range(3))
ADA = User("ada", uid=2001, groups=["docker"], sudo=True, ssh_keys=[LAPTOP, DESKTOP + "\n"])
KEYS = "/home/ada/.ssh/authorized_keys"


def real(*command):
    def run(arguments):
        answer = commands.run([*command, *arguments], timeout=60)
        return answer.status, answer.stdout + answer.stderr

    return run


@pytest.fixture(autouse=True)
def host(system, monkeypatch):
    monkeypatch.delenv("SUDO_UID", raising=False)
    accounts = {"root": 0, "sshd": 105, "ubuntu": 1000, "nobody": 65534}
    system.write("/etc/passwd", "".join(f"{n}:x:{uid}:{uid}::/home/{n}:/bin/sh\n" for n, uid in accounts.items()))
    system.write("/etc/shadow", "".join(f"{name}:!:19000:0:99999:7:::\n" for name in accounts))
    system.write("/etc/group", "root:x:0:\nadmin:x:110:\ndocker:x:998:\nvideo:x:44:\nubuntu:x:1000:\nteam:x:3000:\n")
    system.write("/etc/login.defs", "UID_MIN 1000\nUID_MAX 60000\n")
    system.write("/bin/zsh")
    system.path("/home").mkdir()

    def getent(arguments):
        lines = [*system.read("/etc/passwd").splitlines(), "remote:*:5000:5000::/home/remote:/bin/sh"]
        return 2, "\n".join(line for line in lines if set(line.split(":")[0:3:2]) & set(arguments[1:]))

    system.install("getent", getent)
    system.install("visudo", real("visudo") if commands.find_program("visudo") else "")
    for program in ("useradd", "usermod"):
        system.install(program, real(program, "--prefix", str(system.root)))


def converge(system, *users):
    plan_users(system, users).apply()
    assert plan_users(system, users) is None


def row(system, table, name):
    return next(line.split(":") for line in system.read(f"/etc/{table}").splitlines() if line.startswith(f"{name}:"))


def keys_in_file(system):
    return [line for line in system.read(KEYS).splitlines() if not line.startswith("#")]


def test_nothing_to_do_is_no_change(system):
    assert plan_users(system, []) is None
    assert plan_users(system, [User("ubuntu"), User("never", state="absent")]) is None


def test_planning_shows_the_change_and_writes_nothing(system):
    files = set(system.root.rglob("*"))
    (diff,) = plan_users(system, [ADA]).diffs
    assert diff.after == f"login: allowed\nshell: /bin/bash\ngroups: docker\nsudo: yes\nkey: {LAPTOP}\nkey: {DESKTOP}\n"
    assert (set(system.root.rglob("*")), {call[0] for call in system.calls}) == (files, {"getent"})


@needs_root
def test_creates_an_account_that_can_log_in_by_key(system):
    converge(system, ADA)
    assert (row(system, "passwd", "ada")[2], row(system, "shadow", "ada")[1]) == ("2001", "*")
    assert row(system, "group", "docker")[3] == "ada"
    assert system.read("/etc/sudoers.d/gpufleet-ada") == "ada ALL=(ALL:ALL) NOPASSWD: ALL"
    assert keys_in_file(system) == [LAPTOP, DESKTOP]
    made = [system.path(KEYS).parent.stat(), system.path(KEYS).stat()]
    assert [(entry.st_uid, stat.S_IMODE(entry.st_mode)) for entry in made] == [(2001, 0o700), (2001, 0o600)]
    assert os.geteuid() == 0


@needs_root
def test_a_removed_key_goes_and_the_users_own_stay(system):
    converge(system, ADA)
    with system.path(KEYS).open("ab") as stream:
        stream.write(OWN.encode() + b" \xe9")
    converge(system, User("ada", groups=["video"], shell="/bin/zsh", ssh_keys=[DESKTOP]))
    assert system.path(KEYS).read_bytes().startswith(OWN.encode() + b" \xe9\n")
    assert keys_in_file(system)[1:] == [DESKTOP]
    assert [row(system, "group", group)[3] for group in ("docker", "video")] == ["ada", "ada"]
    assert (row(system, "passwd", "ada")[6], list(system.path("/etc/sudoers.d").iterdir())) == ("/bin/zsh", [])


@needs_root
def test_absent_cuts_access_keeps_the_home_and_can_be_undone(system):
    converge(system, ADA)
    system.write("/home/ada/thesis")
    converge(system, User("ada", state="absent", sudo=True, ssh_keys=[LAPTOP]))
    assert (row(system, "shadow", "ada")[7], keys_in_file(system)) == ("1", [])
    assert (system.path("/home/ada/thesis").exists(), list(system.path("/etc/sudoers.d").iterdir())) == (True, [])
    converge(system, ADA)
    assert row(system, "shadow", "ada")[7] == ""


@needs_root
@pytest.mark.parametrize(("password", "afterwards"), [("!", "*"), ("!$6$hash", "!$6$hash"), ("$6$hash", "$6$hash")])
def test_only_an_account_without_a_password_is_unlocked(system, password, afterwards):
    converge(system, User("ada"))
    system.write("/etc/shadow", system.read("/etc/shadow").replace("ada:*:", f"ada:{password}:") + "\n")
    converge(system, User("ada", ssh_keys=[LAPTOP]))
    assert row(system, "shadow", "ada")[1] == afterwards


@needs_root
def test_a_wished_uid_is_not_handed_to_an_earlier_user(system):
    converge(system, User("team"), User("ada.l", uid=1001, sudo=True))
    assert [row(system, "passwd", name)[2:4] for name in ("team", "ada.l")] == [["1002", "3000"], ["1001", "1001"]]
    assert [path.name for path in system.path("/etc/sudoers.d").iterdir()] == ["gpufleet-ada+l"]


@needs_root
def test_a_home_that_outlived_a_reinstallation_is_taken_over(system):
    converge(system, ADA)
    for table in ("passwd", "shadow", "group"):
        lines = system.read(f"/etc/{table}").splitlines()
        system.write(f"/etc/{table}", "".join(f"{line}\n" for line in lines if not line.startswith("ada:")))
    with pytest.raises(FleetError, match="belongs to uid 2001"):
        plan_users(system, [User("ada")])
    converge(system, User("ada", uid=2001, ssh_keys=[OWN]))
    assert keys_in_file(system) == [OWN]


@needs_root
@pytest.mark.parametrize("trap", ["linked file", "linked directory", "hard link", "pipe"])
def test_a_trap_in_the_home_reaches_nothing_and_does_not_block_absent(system, trap):
    converge(system, ADA)
    target = system.write("/root/.ssh/authorized_keys", "root's own")
    target.chmod(0o600)
    keys = system.path(KEYS)
    keys.unlink()
    if trap == "linked directory":
        keys.parent.rmdir()
        keys.parent.symlink_to(target.parent)
    else:
        {"linked file": keys.symlink_to, "hard link": keys.hardlink_to, "pipe": lambda _: os.mkfifo(keys)}[trap](target)
    with pytest.raises(FleetError, match=r"ada: .*\.ssh"):
        plan_users(system, [ADA])
    converge(system, User("ada", state="absent"))
    assert target.read_text() == "root's own"


@needs_root
def test_a_block_without_its_end_does_not_swallow_other_keys(system):
    converge(system, ADA)
    system.write(KEYS, system.read(KEYS).replace("# END gpufleet.cluster", OWN))
    with pytest.raises(FleetError, match="is missing from"):
        plan_users(system, [ADA])


def test_a_rule_that_visudo_refuses_is_not_installed_and_stops_no_other_user(system):
    system.install("visudo", (1, "syntax error"))
    system.write("/etc/sudoers.d/gpufleet-sshd")
    with pytest.raises(FleetError, match=r"ubuntu: .*syntax error"):
        plan_users(system, [User("ubuntu", sudo=True), User("sshd", sudo=False)]).apply()
    assert list(system.path("/etc/sudoers.d").iterdir()) == []


def test_every_problem_is_named_at_once(system):
    problems = {
        "'-rf' is not a user name": User("-rf"),
        "twin is listed 2 times": User("twin", uid=7000),
        "twin and twin have the same uid": User("twin", uid=7000),
        "a: there is no group dokcer in /etc/group. Did you mean docker?": User("a", groups=["dokcer"]),
        "b: the uid 1000 belongs to ubuntu": User("b", uid=1000),
        "c: the shell /bin/fish is not installed": User("c", shell="/bin/fish"),
        "d: SSH key 2 is not a single line": User("d", ssh_keys=[LAPTOP, f"{LAPTOP}\n{OWN}"]),
        "e: SSH key 1 is a private key": User("e", ssh_keys=["-----BEGIN OPENSSH PRIVATE KEY-----\nsecret"]),
        "f: SSH key 1 is not an Ed25519": User("f", ssh_keys=["~/.ssh/id_ed25519.pub"]),
        "ubuntu: the uid is 1000, not 1234": User("ubuntu", uid=1234),
        "remote: the account comes from a directory": User("remote", state="absent"),
        "admin: a system group has this name": User("admin"),
        "root: this is a system account": User("root", state="absent"),
        "sshd: this is a system account": User("sshd", state="absent"),
        "nobody: this is a system account": User("nobody", state="absent"),
    }
    with pytest.raises(FleetError) as refusal:
        plan_users(system, list(problems.values()))
    assert [problem for problem in problems if problem not in str(refusal.value)] == []
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("user", [User("ubuntu", state="absent"), User("ubuntu", sudo=False)])
@pytest.mark.parametrize("known_from", ["kernel", "sudo"])
def test_ansible_does_not_lock_itself_out(system, monkeypatch, user, known_from):
    system.write("/etc/sudoers.d/gpufleet-ubuntu")
    assert plan_users(system, [user]) is not None
    if known_from == "kernel":
        system.write("/proc/self/loginuid", "1000")
    else:
        monkeypatch.setenv("SUDO_UID", "1000")
    with pytest.raises(FleetError, match="Ansible is logged in with this account"):
        plan_users(system, [user])


@needs_root
def test_ansible_keeps_its_shell_and_its_last_key(system, monkeypatch):
    converge(system, User("ada", uid=2001, ssh_keys=[LAPTOP]))
    system.write("/usr/sbin/nologin")
    monkeypatch.setenv("SUDO_UID", "2001")
    with pytest.raises(FleetError, match=r"take its shell away.*\n.*take its last SSH key away"):
        plan_users(system, [User("ada", shell="/usr/sbin/nologin")])

    converge(system, User("ada", ssh_keys=[DESKTOP]))
    with system.path(KEYS).open("a") as keys:
        keys.write(f"{OWN}\n")
    converge(system, User("ada"))
    assert keys_in_file(system) == [OWN]


@pytest.mark.skipif(not commands.find_program("ssh-keygen"), reason="ssh-keygen is not installed")
@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_accepts_the_keys_of_ssh_keygen(tmp_path, kind):
    commands.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", str(tmp_path / "key")], 60).checked()
    key = (tmp_path / "key.pub").read_text()
    assert list(problems_in_list([User("ada", ssh_keys=[key, f'from="10.0.0.0/8",no-pty {key}'])])) == []


@given(st.integers(0, len(public_key(1)) - 1))
def test_a_key_that_is_cut_anywhere_is_refused(length):
    assert len(list(problems_in_list([User("ada", ssh_keys=[public_key(1)[:length]])]))) == 1
