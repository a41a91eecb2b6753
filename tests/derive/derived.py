"""What the tests of derived metrics share."""

import json
import re

from printed import Printed
from weave import assert_valid, weave


def query(source, sql, *options):
    rows = json.loads(weave("query", source, sql, "--format", "json", *options).stdout)
    return [tuple(row.values()) for row in rows]


def exported(directory, name):
    """(location, tick, value) of a metric, as libotf2 reads it."""
    assert_valid(f"{directory}/traces.otf2")
    return [(location, time, float(value))
            for location, events in Printed(f"{directory}/traces.otf2").events.items()
            for time, text in events
            for value in re.findall(rf'\("{name}" <\d+>; DOUBLE; (.*?)\)', text)]
