"""The line that ends a test run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
def test_runs(): pass
def test_one(real_data): pass
def test_two(real_data): pass
def test_three(golden): pass
"""


@pytest.mark.parametrize("workers", [0, 1])
def test_it_counts_the_skipped_tests_and_says_how_to_get_them(tmp_path, workers):
    (tmp_path / "test_some.py").write_text(TESTS)
    places = {"VLNVIZ_TEST_MATERIAL": str(tmp_path), "PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(
        [
            sys.executable,
            "-X",
            "utf8",
            "-m",
            "pytest",
            "-ra",
            "--color=no",
            "-p",
            "tests.conftest",
            f"-n{workers}",
        ],
        cwd=tmp_path,
        env=os.environ | places,
        capture_output=True,
        encoding="utf-8",
    )
    *_, ours, total = done.stdout.splitlines()
    assert ours.startswith("Skipped tests: 3. 2 × needs real data") and "; 1 × needs the reference" in ours
    assert "VLNVIZ_TEST_MATERIAL" in ours and "1 passed, 3 skipped" in total
