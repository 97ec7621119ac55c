from tests.unit.conftest import project  # noqa: F401
