"""What the SQL tests share."""

import json

from weave import BUILD, run, weave

EXTENSION = BUILD / "otf2-weave-sqlite.so"


def rows(source, sql, *options, **keywords):
    text = weave("query", source, sql, "--format", "json", *options, **keywords).stdout
    return [tuple(row.values()) for row in json.loads(text)]


def workload(directory, style, locations=2, events=1000, regions=5, archives=1):
    run(BUILD / "tests/bench/make-workload", directory, archives, locations, events, regions, 1,
        style)
    return directory
