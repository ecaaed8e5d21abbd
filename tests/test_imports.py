"""A command imports only what it needs, so any module may be the first. Other tests hide a cycle by their order."""

import subprocess
import sys
from pathlib import Path

EACH_FIRST = """
import importlib, pathlib, sys

for path in sorted(pathlib.Path("recipes").rglob("[a-z]*.py")):
    for name in [name for name in sys.modules if name.split(".")[0] == "recipes"]:
        del sys.modules[name]
    importlib.import_module(".".join(path.with_suffix("").parts))
"""


def test_any_module_of_the_recipes_can_be_imported_first():
    done = subprocess.run(
        [sys.executable, "-c", EACH_FIRST], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
