"""Set up the kernels in which nbval runs the notebooks."""

import gc
import os
import shutil
from pathlib import Path

import pytest

# The tests run two at a time, so each gets one thread unless the caller says otherwise.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of a hundred processes compiles mlkit
gc.set_threshold(50_000)  # by default, a tenth of the time goes on searching libraries for garbage


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent


def pytest_configure(config):
    """Give notebook kernels a fresh IPython profile, which moves every control to its extremes."""
    profile = config.cache.mkdir(f"ipython-{os.environ.get('PYTEST_XDIST_WORKER', 'main')}")
    startup = profile / "profile_default" / "startup"
    startup.mkdir(parents=True, exist_ok=True)
    shutil.copy(config.rootpath / "tests" / "kernel_startup.py", startup)
    os.environ["IPYTHONDIR"] = str(profile)


def pytest_collection_modifyitems(items):
    """Skip the replications, with the reason, where their data have not been downloaded."""
    from mlkit import datasets

    if not datasets.cohorts_cached():
        reason = "the six gut cohorts are not in the cache: see docs/data.md"
        for item in items:
            if item.path.parent.name == "replications":
                item.add_marker(pytest.mark.skip(reason=reason))
