from tests.launch.driving import demo  # noqa: F401
