from tests.agents.launch.driving import demo  # noqa: F401
