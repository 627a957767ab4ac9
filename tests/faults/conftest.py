def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=200, help="how many processes to kill")
    parser.addoption("--seed", type=int, default=1, help="picks the victims, the pauses and the requests")
