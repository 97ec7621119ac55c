import pytest

from tests.support.project import SYSTEM


@pytest.fixture
def locked(shop):
    shop.write(SYSTEM, "One.\n\n\n\n\nTwo.\n")
    shop.run("record")
    shop.save().run("install")
    return shop
