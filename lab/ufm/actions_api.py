"""Unhealthy ports, and the actions that run as jobs. UFM does what it is told, whatever that cuts off."""

from collections.abc import Callable
from functools import partial

from lab.bmc.https import Reply

from .journal import about_port
from .picture import Port
from .routes import Call, Json, RefusedError, route
from .state import Mark, State

_WAYS = ("isolate", "no_discover")


@route("GET", "/app/unhealthy_ports")
def _unhealthy_ports(state: State, _: Call) -> object:
    return [_unhealthy(state, mark) for mark in state.unhealthy()]


@route("GET", "/app/unhealthy_ports/*")
def _unhealthy_port(state: State, _: Call, name: str) -> object:
    marks = [mark for mark in state.unhealthy() if name in (str(mark.port.id), str(mark.peer.id))]
    return _unhealthy(state, marks[0]) if marks else {}


@route("PUT", "/app/unhealthy_ports")
def _set_policy(state: State, call: Call) -> object:
    policy, names = call.field("ports_policy", str), call.field("ports", list)
    state.look()
    if policy == "HEALTHY":
        marked = {str(end.id): end for mark in state.marks.values() for end in (mark.port, mark.peer)}
        for name in marked if names == ["ALL"] else names:
            state.change(partial(state.mark_healthy, marked.get(name) or _port(state, name)))
    elif policy == "UNHEALTHY":
        way = _way(call.field("action", str, "isolate"))
        for port in [_port(state, name) for name in names]:
            state.change(partial(state.mark_unhealthy, port, way))
    else:
        raise RefusedError(f"Invalid ports_policy: {policy}")
    return Reply(200)


@route("POST", "/actions")
def _act(state: State, call: Call) -> object:
    action, parameters = call.field("action", str), call.field("params", dict, {})
    guids = call.field("object_ids", list)
    if (call.field("object_type", str), call.field("identifier", str)) != ("System", "id"):
        raise RefusedError("Invalid object_type or identifier")
    systems = state.look().systems
    if not guids or not all(isinstance(guid, str) and guid in systems for guid in guids):
        raise RefusedError(f"Objects were not found: {guids}", 404)

    if action in ("reset", "disable", "enable"):
        port = _port(state, parameters.get("port_id"))
        if port.system.guid not in guids:
            raise RefusedError(f"Port {port.id} does not belong to {guids[0]}")
        if state.has("failing-jobs"):
            state.journal.record(337, about_port(port), f"Port {port.id} action {action} failed")
        return _start_job(state, call, action, partial(state.act_on_port, port, action))
    if action == "mark_device_unhealthy":
        ports = [port for guid in guids for port in systems[guid].ports]
        return _start_job(state, call, action, partial(_mark_all, state, ports, _way(parameters.get("action"))))
    if action == "mark_device_healthy":
        ports = [port for guid in guids for port in systems[guid].ports]
        return _start_job(state, call, action, partial(_mark_all, state, ports, None))
    raise RefusedError(f"Invalid action: {action}")


@route("POST", "/actions/fabric_discovery_refresh")
def _refresh(state: State, _: Call) -> object:
    state.look()
    return Reply(200)


@route("GET", "/jobs")
def _jobs(state: State, _: Call) -> object:
    return list(state.jobs.values())


@route("GET", "/jobs/*")
def _job(state: State, _: Call, number: str) -> object:
    return state.jobs.get(number, [])


def _start_job(state: State, call: Call, operation: str, work: Callable[[], None]) -> Reply:
    number, now = str(len(state.jobs) + 1), f"{state.journal.now():%Y-%m-%d %H:%M:%S}"
    job = state.jobs[number] = {
        "ID": number,
        "Operation": operation,
        "Description": call.field("description", str, ""),
        "RelatedObjects": call.body["object_ids"],
        "Status": "Running",
        "Progress": 0,
        "Summary": "",
        "Created": now,
        "LastUpdated": now,
        "CreatedBy": state.spec.username,
        "Foreground": True,
    }

    def finish() -> None:
        if state.has("failing-jobs"):
            job.update(Status="Completed With Errors", Progress=100, Summary="Failed to connect to the device")
        else:
            work()
            job.update(Status="Completed", Progress=100)

    state.change(finish)
    return Reply(202, None, {"Location": f"/{call.prefix}/jobs/{number}"})


def _mark_all(state: State, ports: list[Port], way: str | None) -> None:
    for port in ports:
        if way:
            state.mark_unhealthy(port, way)
        else:
            state.mark_healthy(port)


def _way(name: object) -> str:
    if name not in _WAYS:
        raise RefusedError(f"Invalid action: {name}")
    return str(name)


def _port(state: State, name: object) -> Port:
    port = state.picture.port_named(name)
    if port is None:
        raise RefusedError(f"Port {name} was not found")
    return port


def _unhealthy(state: State, mark: Mark) -> Json:
    """The manager knows an unhealthy port by the one that faces it, so the port that was named is the peer here."""
    named, far = mark.port, mark.peer
    conditions = ["FLAPPING"] if any(state.has("reported-port", str(end.id)) for end in (named, far)) else []
    # No source shows a port with two conditions. That they add up is inferred from the field's being a list.
    conditions += ["MANUAL"] if named.id in state.marks else []
    return {
        "UnhealthyGUID": far.id.guid,
        "UnhealthyPortNumber": far.id.number,
        "UnhealthyNode": far.system.name,
        "UnhealthyPort": f"{far.system.name}/{far.dname}",
        "UnhealthyPortDname": far.dname,
        "PeerGUID": named.id.guid,
        "PeerPortNumber": named.id.number,
        "PeerNode": named.system.name,
        "PeerPort": f"{named.system.name}/{named.dname}",
        "PeerPortDname": named.dname,
        "PeerLID": str(named.lid),
        "Condition": ",".join(conditions) if state.spec.has_old_fields else conditions,
        "State": "Warning",
        "StatusTime": mark.since.ctime(),
    }
