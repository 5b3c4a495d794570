import shutil

import pytest


def pytest_addoption(parser):
    parser.addoption("--require-servers", action="store_true", help="fail, rather than skip, without redis-server")


@pytest.fixture(scope="session")
def method():
    from models.method import Method

    return Method.load("cpu")


@pytest.fixture(scope="session")
def redis_server(pytestconfig):
    """The program's path."""
    if path := shutil.which("redis-server"):
        return path
    give_up = pytest.fail if pytestconfig.getoption("--require-servers") else pytest.skip
    return give_up("redis-server is not on PATH")
