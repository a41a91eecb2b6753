"""A build that cannot record HSA."""

import pytest
from weave import BUILD, fails


@pytest.mark.skipif((BUILD / "src/collect/hsa").exists(), reason="no libhsakmt to simulate")
def test_it_says_so():
    assert "built without HSA" in fails("record", "--hsa", "-o", "run", "--", "true")
