"""Emits the store's schema: a table per definition kind, between store.sql and views.sql."""

import json
import re
from pathlib import Path
from typing import Iterator

from table import Field, Record, Table
from views import expand_views


def column(table: Table, field: Field) -> str:
    if field.type == "text":
        return f'"{field.name}" TEXT NOT NULL'
    if field.type == "AttributeValue":
        return f'"{field.name}"'
    # A foreign key names one table, which a space shared by two kinds does not have.
    targets = [r for r in table.definitions if field.space and r.space == field.space]
    key = f" REFERENCES def_{targets[0].snake}" if len(targets) == 1 else ""
    return f'"{field.name}" INTEGER{key}'


def definition_tables(table: Table, record: Record) -> Iterator[str]:
    name = f"def_{record.snake}"
    columns = [column(table, field) for field in record.fields if field.name != "id"]
    yield f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {', '.join(columns)});"
    if record.items:
        columns = [column(table, field) for field in record.items]
        yield (f"CREATE TABLE {name}_item (owner INTEGER REFERENCES {name}, position INTEGER, "
               f"{', '.join(columns)}, PRIMARY KEY (owner, position)) WITHOUT ROWID;")


def schema(table: Table) -> Iterator[str]:
    directory = Path(__file__).parent
    yield (directory / "store.sql").read_text()
    for record in table.definitions:
        if record.policy != "measured":
            yield from definition_tables(table, record)
    yield from expand_views(table, (directory / "views.sql").read_text())


def schema_literal(table: Table) -> Iterator[str]:
    """The schema as a C string, without the comments, which SQLite would read at every open."""
    for line in re.sub(r" *--.*", "", "\n".join(schema(table))).splitlines():
        if line:
            yield json.dumps(line + "\n")
