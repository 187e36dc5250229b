import importlib
import os
import shutil
import subprocess
import sys

import grimp
import pytest
from samples import ROOT, run, saved

from foveate.compute.jit import reachable_sources
from foveate.compute.lanes import WIDTH

SOLVER_KERNELS = [
    "tests/upscalers/test_unrolled.py",
    "tests/upscalers/test_exits.py",
    "tests/degradation/test_prefilter.py",
    "tests/image/test_resampling.py",
    "tests/compute/test_kernels.py",
]
OTHER_KERNELS = [
    "tests/sparse",
    "tests/matting/test_closed_form.py",
    "tests/matting/test_refiner.py",
    "tests/segmentation/test_descriptors.py",
    "tests/segmentation/test_head_network.py",
]


@pytest.mark.parametrize("width", [width for width in (4, 8, 16) if width != WIDTH])
def test_the_kernels_match_their_twins_at_the_other_vector_widths(width):
    paths = SOLVER_KERNELS + OTHER_KERNELS * (width == 4 or WIDTH == 4)
    # The narrowest is compiled for the plainest processor: on x86, without fused multiply-add.
    setting = (
        {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
        if width == 4
        else {"FOVEATE_LANES": str(width)}
    )
    script = (
        "import sys, pytest; from foveate.compute.lanes import WIDTH; "
        f"assert WIDTH == {width}; sys.exit(pytest.main(['-q', '-x', '-n0', *{paths}]))"
    )
    tests = subprocess.run(
        [sys.executable, "-c", script],
        cwd=ROOT,
        env=os.environ | setting,
        capture_output=True,
        text=True,
    )
    assert tests.returncode == 0, tests.stdout + tests.stderr


def test_only_the_first_run_compiles_even_if_the_install_folder_cannot_be_written(tmp_path):
    package = tmp_path / "site" / "foveate"
    shutil.copytree(ROOT / "src" / "foveate", package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()  # unlike permissions, this stops root too
    home = str(tmp_path / "home")
    env = os.environ | {"PYTHONPATH": str(package.parent), "HOME": home, "XDG_CACHE_HOME": home}
    env.pop("NUMBA_CACHE_DIR", None)
    first, second = (run("upscale", saved(tmp_path / f"{name}.png"), env=env) for name in "ab")
    assert (first.returncode, first.stderr.count("Compiling")) == (0, 1)
    assert (second.returncode, second.stderr) == (0, "")


def test_a_kernels_cache_depends_on_every_module_that_it_imports():
    graph, source = grimp.build_graph("foveate", cache_dir=None), ROOT / "src"
    modules = [
        ".".join(path.relative_to(source).with_suffix("").parts)
        for path in source.rglob("*.py")
        if "\n@kernel\n" in path.read_text(encoding="utf-8")
    ]
    assert len(modules) > 10
    for module in modules:
        importlib.import_module(module)
        assert reachable_sources(module).keys() >= graph.find_upstream_modules(module) | {module}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again(tmp_path, suffix):
    script = (
        "import numpy as np; from foveate.image.planes import distance_to; "
        "print(distance_to(np.eye(1, 4, dtype=bool)).sum())"
    )

    def outcome():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True)
        return done.stdout.strip(), b"Compiling" in done.stderr

    assert outcome() == (b"6.0", True)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:40] * (suffix == "nbc"))
    assert [outcome(), outcome()] == [(b"6.0", True), (b"6.0", False)]
