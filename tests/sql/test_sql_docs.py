"""The SQL reference lists what there is, and the cookbook's results are those of its queries."""

import re

import pytest
import stencil
from querying import rows
from weave import ROOT, weave

SAMPLE = ROOT / "samples/stencil"
COOKBOOK = (ROOT / "docs/cookbook.md").read_text()
RECIPES = re.findall(r"(?s)```sql\n(.*?)```\n\n```text\n(.*?)```", COOKBOOK)


@pytest.mark.parametrize("sql, result", RECIPES, ids=range(len(RECIPES)))
def test_recipe(sql, result):
    assert weave("query", SAMPLE, sql).stdout == result


def test_every_recipe_has_a_result():
    assert len(RECIPES) == COOKBOOK.count("```sql") >= 10


def test_the_sample_is_what_its_program_writes():
    stencil.write("made")
    assert rows("made", "select * from events") == rows(SAMPLE, "select * from events")


def test_every_table_and_view_is_documented():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    reference = (ROOT / "docs/sql.md").read_text()
    documented = dict(re.findall(r"(?m)^\| `(\w+)` \| ([a-z_, ]+) \|", reference))
    for name, columns in rows(SAMPLE, """
            select name, (select group_concat(c.name, ', ') from pragma_table_info(t.name) c)
            from (select name from event_tables
                  union select name from sqlite_master where type = 'view') t"""):
        assert documented[name] == columns if name in documented else f"`{name}" in pages, name
