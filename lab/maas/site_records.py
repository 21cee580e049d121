"""What the calls about the site share: tables of JSON records, and the shape of their routes."""

from collections.abc import Callable
from typing import Any

from .documents import Document
from .messages import Reply, Request, refusal

Routes = dict[str, dict[tuple[str, str | None], Callable[..., Any]]]


class Table:
    """Ids are never used twice, and say nothing about a record's place in the list."""

    def __init__(self, model: str, first_id: int = 1) -> None:
        self.rows: list[Document] = []
        self._model = model
        self._next_id = first_id

    def add(self, **fields: Any) -> Document:
        self.rows.append({"id": self._next_id, **fields})
        self._next_id += 1
        return self.rows[-1]

    def where(self, **fields: Any) -> list[Document]:
        return [row for row in self.rows if all(str(row[name]) == str(value) for name, value in fields.items())]

    def get(self, **fields: Any) -> Document:
        if found := self.where(**fields):
            return found[0]
        raise refusal(404, f"No {self._model} matches the given query.")

    def delete(self, row: Document) -> Reply:
        self.rows.remove(row)
        return Reply(204)


def sent(request: Request, *names: str) -> Document:
    """A field that a request leaves out stays as it is."""
    return {name: request.value(name).strip() for name in names if name in request.form}


def sent_lists(request: Request, *names: str) -> Document:
    """Lists are repeated keys, or joined by commas."""
    return {name: ",".join(request.form[name]).replace(",", " ").split() for name in names if name in request.form}
