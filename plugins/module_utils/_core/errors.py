"""The one error type that reaches an operator."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches


class FleetError(Exception):
    """A failure that we expected. Its text gives the cause and the next step, and is shown without a traceback."""

    kind: str | None = None


class Reason(str):
    """Why a host failed, in words, with a `kind` on which a program can act."""

    kind: str

    @classmethod
    def of_kind(cls, kind: str | None, text: str) -> str:
        if kind is None:
            return text
        reason = cls(text)
        reason.kind = kind
        return reason


def split_reasons(reasons: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the plain texts, and the kinds of those that have one, each by host. JSON would lose the kinds."""
    kinds = {name: reason.kind for name, reason in reasons.items() if isinstance(reason, Reason)}
    return {name: str(reason) for name, reason in reasons.items()}, kinds


def explain(error: Exception) -> str:
    """Put any exception into words for the operator."""
    if isinstance(error, FleetError):
        return Reason.of_kind(error.kind, str(error))
    return f"Unexpected {type(error).__name__}: {error}. Please report this as a bug."


def explain_os_error(error: OSError) -> str:
    return f"{error.filename or 'The operating system'}: {error.strerror or error}."


def redact(text: str, secrets: Iterable[str]) -> str:
    """Mask secrets in text that came from outside, such as a server's error message."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "********")
    return text


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that names the near matches, with a leading space, or nothing if there are none."""
    by_folded_case = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.casefold(), by_folded_case, n=3)
    if not matches:
        return ""
    return f" Did you mean {' or '.join(by_folded_case[match] for match in matches)}?"


def refuse_near_miss(variable: str, prefix: str, settings: Collection[str], likeness: float = 0.6) -> None:
    """For a prefix that an inventory may use for variables of its own. The commoner that is, the higher `likeness`."""
    name = variable.removeprefix(prefix)
    if name == variable or name in settings:
        return
    if meant := get_close_matches(name.casefold(), settings, 1, likeness):
        raise FleetError(f"{variable} is not a setting. Did you mean {prefix}{meant[0]}?")
