"""Programs that some tests need. Without one those tests are skipped, but never in CI."""

import os
import shutil

import pytest


def found(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def needs(name):
    return pytest.mark.skipif(not found(name) and "CI" not in os.environ, reason=f"{name} is not installed")
