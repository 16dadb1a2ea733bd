from tests.network.conftest import services, use  # noqa: F401
