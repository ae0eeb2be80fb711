import pytest


@pytest.fixture(scope="module", autouse=True)
def _stages_are_forks(preloading):
    pass
