"""Expands the shorthands of views.sql, whose head describes them."""

import re
from typing import Iterator

from table import Field, Record, Table


def spelled_out(field: Field) -> str:
    value = f'd."{field.name}"'
    if field.type == "StringRef" and field.name != "id":
        return f"TEXT({value})"
    if not field.enumeration:
        return value
    names = f"FROM enum_name WHERE type = '{field.enumeration.name}' AND value"
    if field.enumeration.flags:
        return f"(SELECT group_concat(name, '|') {names} & {value})"
    return f"coalesce((SELECT name {names} = {value}), {value})"


def expand_fields(record: Record, only: str) -> str:
    if only:
        return spelled_out(next(f for f in record.fields + record.items if f.name == only))
    return ", ".join(f'{spelled_out(field)} AS "{field.name}"' for field in record.fields)


def set_text(record: Record, field: Field) -> str:
    """Definitions share their strings, so a new name is a new string."""
    column, table = f'"{field.name}"', f"def_{record.snake}"
    if field.type == "text":
        return f"UPDATE {table} SET {column} = new.{column} WHERE id = old.id;"
    return (f"INSERT INTO def_string (text) SELECT new.{column} "
            f"WHERE new.{column} IS NOT old.{column}; "
            f"UPDATE {table} SET {column} = last_insert_rowid() WHERE id = old.id AND changes();")


def trigger(view: str, record: Record, columns: list[str]) -> Iterator[str]:
    texts = [field for field in record.fields[1:] if field.type in ("StringRef", "text")]
    if not texts or not record.space:
        return
    names = [field.name for field in texts]
    new, old = (", ".join(f'{row}."{name}"' for name in columns if name not in names)
                for row in ("new", "old"))
    yield f"CREATE TRIGGER edit_{view} INSTEAD OF UPDATE ON {view} BEGIN"
    yield (f"SELECT raise(ABORT, 'in {view} only {', '.join(names)} can be set; "
           f"see def_{record.snake}') WHERE ({new}) IS NOT ({old});")
    yield from (set_text(record, field) for field in texts)
    yield "END;"


def expand_views(table: Table, source: str) -> Iterator[str]:
    records = {record.name: record for record in table.definitions}
    for statement in re.findall(r"CREATE [^;]*;", re.sub(r"--.*", "", source)):
        whole = re.search(r"(?s)VIEW (\w+).*{(\w+)}", statement)
        statement = re.sub(r"{(\w+)\.?(\w*)}", lambda m: expand_fields(records[m[1]], m[2]),
                           statement)
        statement = re.sub(r"TEXT\((.*?)\)", r"(SELECT text FROM def_string WHERE id = \1)",
                           statement)
        yield re.sub(r"NANOSECONDS\((.*?)\)", r"(\1) / resolution * 1000000000 + "
                     r"CAST(round((\1) % resolution * 1e9 / resolution) AS INTEGER)", statement)
        if whole:
            columns = re.findall(r' AS "?([a-z_]+)', statement)
            yield from trigger(whole[1], records[whole[2]], columns)
