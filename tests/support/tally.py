"""Adds up the cases of check and pytest in a log of `meson test`: tally.py testlog.json"""

import json
import re
import sys
from collections import Counter

totals = Counter()
for test in map(json.loads, open(sys.argv[1])):
    output = test.get("stdout") or ""
    cases = Counter()
    for checks, failures, errors in re.findall(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)",
                                               output):
        cases.update(passed=int(checks) - int(failures) - int(errors),
                     failed=int(failures) + int(errors))
    for count, outcome in re.findall(r"(\d+) (passed|failed|skipped)", output.strip()[-100:]):
        cases[outcome] += int(count)
    outcome = {"OK": "passed", "SKIP": "skipped"}.get(test["result"], "failed")
    if not cases or (outcome == "failed" and not cases["failed"]):
        cases[outcome] += 1
    totals += cases
print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
