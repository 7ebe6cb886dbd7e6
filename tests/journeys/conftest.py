import pytest

from tests.support.packaging import install, wheel


@pytest.fixture(scope="session")
def installed(made_once):
    """`likewise`, installed from a wheel of this checkout."""
    folder = made_once("wheel", lambda folder: install(wheel(folder), folder / "environment"))
    return folder / "environment/bin/likewise"
