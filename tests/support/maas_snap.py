"""Stands in for snap and systemctl on a MAAS server, by the name that it is called with.

`snap run maas` follows maascli/snap.py and the commands createadmin and apikey of MAAS's source. Its tables are in the
real PostgreSQL that `maas init` is given, reached with the password that it is given.
"""

import getpass
import json
import os
import subprocess
import sys
from pathlib import Path

STATE = Path(os.environ["MAAS_HOST_STATE"])
state = json.loads(STATE.read_text())


def save(**changes):
    state.update(changes)
    STATE.write_text(json.dumps(state))


def checkpoint(name):
    if state.get("die_at") == name:
        save(die_at=None)
        os._exit(137)


def option(arguments, name):
    words = [
        word for argument in arguments for word in (argument.split("=", 1) if argument[:2] == "--" else [argument])
    ]
    return words[words.index(name) + 1] if name in words else None


def sql(statement):
    argv = ["psql", "-XqtAw", "--set=ON_ERROR_STOP=1", state["database_uri"]]
    done = subprocess.run(argv, input=statement, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"django.db.utils.DatabaseError: {done.stderr}")
    return done.stdout.split()


def migrate():
    sql("CREATE TABLE IF NOT EXISTS django_migrations (name text)")
    checkpoint("migrations")
    sql("CREATE TABLE IF NOT EXISTS auth_user (username text UNIQUE, password text, api_key text)")


def init(arguments):
    if state["mode"] != "none" and "--force" not in arguments:
        print("Controller has already been initialized.")
        if input("Are you sure you want to initialize again (yes/no) [default=no]? ") != "yes":
            return
    uri = option(arguments, "--database-uri") or input("Database URI: ")
    save(database_uri=uri, maas_url=option(arguments, "--maas-url") or input("MAAS URL: "))
    checkpoint("configured")
    if not sql("SELECT relname FROM pg_stat_user_tables"):
        migrate()
    save(mode=arguments[0])
    checkpoint("mode set")
    save(running=True)


def createadmin(arguments):
    password = option(arguments, "--password")
    if password is None:
        password = getpass.getpass("Password: ")
        if getpass.getpass("Again: ") != password:
            sys.exit("InconsistentPassword: Passwords do not match")
        if input("Import SSH keys [] (lp:user-id or gh:user-id): "):
            sys.exit("SSHKeysError: Importing SSH keys failed.")
    checkpoint("before the admin")
    username = option(arguments, "--username")
    if sql(f"SELECT 1 FROM auth_user WHERE username = '{username}'"):
        sys.exit(f"AlreadyExistingUser: A user with the email {option(arguments, '--email')} already exists.")
    sql(f"INSERT INTO auth_user VALUES ('{username}', '{password.encode().hex()}', '{state['api_key']}')")
    checkpoint("after the admin")


def apikey(arguments):
    user = f"username = '{option(arguments, '--username')}'"
    if not sql(f"SELECT 1 FROM auth_user WHERE {user}"):
        sys.exit("CommandError: User does not exist.")
    if "--generate" in arguments:
        sql(f"UPDATE auth_user SET api_key = '{state['api_key']}' WHERE {user}")
    print(*sql(f"SELECT api_key FROM auth_user WHERE {user}"), sep="\n")


def maas(command, *arguments):
    if command == "init":
        init(arguments)
    elif command == "config":
        print(f"mode={state['mode']}")
        if state["mode"] != "none":
            print(f"maas_url={state['maas_url']}\ndatabase_pass=(hidden)")
    elif state["mode"] == "none":
        sys.exit("MAAS is not configured")
    else:
        {"migrate": lambda _: migrate(), "createadmin": createadmin, "apikey": apikey}[command](arguments)


def snap(command, *arguments):
    if command == "install":
        save(version=f"{(option(arguments, '--channel') or '3.5/').split('/')[0]}.2-16000-g.abc")
    elif command in ("list", "run", "restart") and not state["version"]:
        sys.exit("error: no matching snaps installed")
    elif command == "list":
        print(f"Name  Version  Rev  Tracking  Publisher  Notes\nmaas  {state['version']}  1  -  canonical**  -")
    elif command == "run":
        maas(*arguments[1:])
    elif command == "restart":
        save(running=True)


def systemctl(command, *arguments):
    unit = arguments[-1]
    if unit not in state["units"]:
        sys.exit(f"Failed to get unit file state for {unit}.service: No such file or directory")
    if command == "disable":
        save(units={**state["units"], unit: "disabled"})
    else:
        print(state["units"][unit])


if __name__ == "__main__":
    save(calls=[*state["calls"], sys.argv[1:]])
    {"snap": snap, "systemctl": systemctl}[sys.argv[1]](*sys.argv[2:])
