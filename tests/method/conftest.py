import pytest

from tests.method.studio import Studio


@pytest.fixture(scope="session")
def studio(method):
    return Studio(method)
