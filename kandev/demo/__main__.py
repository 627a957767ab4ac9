import os

from kandev.demo.agent import DemoAgent
from kandev.demo.flags import parse_flags

DemoAgent(parse_flags()).serve()
# Leave at once when the input closes: a turn in progress may hold the lock on stdout.
os._exit(0)
