"""Runs the HSA programs on a simulated GPU, or with WEAVE_GPU=hardware on the first real one."""

import os
import re
import shutil
from pathlib import Path

import pytest
from weave import BUILD, ROOT, run, weave

PROGRAMS = BUILD / "tests/hsa"
ON_HARDWARE = os.environ.get("WEAVE_GPU") == "hardware"
ENVIRONMENT = dict(os.environ) if ON_HARDWARE else dict(
    os.environ, LD_PRELOAD=str(PROGRAMS / "libsimulated-driver.so"),
    ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")


def architecture():
    if not ON_HARDWARE:
        return "gfx900"
    for node in sorted(Path("/sys/class/kfd/kfd/topology/nodes").glob("*/properties")):
        version = int(re.search(r"gfx_target_version (\d+)", node.read_text())[1])
        if version:
            return f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
    pytest.skip("no AMD GPU")


@pytest.fixture(scope="session")
def kernels(tmp_path_factory):
    """The code object."""
    target = architecture()
    if not shutil.which("clang"):
        pytest.skip("no clang to compile the kernels")
    path = tmp_path_factory.mktemp("kernels") / "kernels.hsaco"
    run("clang", "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-O2",
        ROOT / "samples/hsa/kernels.cl", "-o", path)
    return path


def record(program, *arguments, options=("--hsa",), output="run", **more):
    return weave("record", *options, "-o", output, "--", PROGRAMS / program, *arguments,
                 env=ENVIRONMENT, **more)
