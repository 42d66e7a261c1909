import pytest

from vlnviz.demo.folder import open_demo


@pytest.fixture(scope="session")
def demo():
    return open_demo()
