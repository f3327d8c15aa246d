import gc

import pytest

from deskmate.playground.model.server import LocalModel


def pytest_collection_finish():
    # The SDKs and moto leave a large heap, which every full collection would walk again.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="module")
def local_aws():
    """Closed after each module, because it sets the process's AWS variables while it is open."""
    # moto is slow to import, and the tests of the core never need it.
    from deskmate.playground.cloud.aws import LocalAws

    with LocalAws() as aws:
        yield aws


@pytest.fixture
def model():
    with LocalModel() as model:
        yield model
