import importlib.util
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from edgewise.runtime.executor import Runtime

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real studies, awkward inputs and judges."""
    folder = os.environ.get("EDGEWISE_SHARED")
    if not folder:
        pytest.skip("EDGEWISE_SHARED is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def problems(shared):
    """A shared generator or judge as a module: problems("causal", "generate")."""

    def load(engine, script):
        path = shared / "problems" / engine / f"{script}.py"
        spec = importlib.util.spec_from_file_location(f"{engine}_{script}", path)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


@pytest.fixture
def runtime():
    with Runtime(threads=2) as entered:
        yield entered
