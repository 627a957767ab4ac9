import os
import subprocess
from uuid import uuid4

import pytest

from kandev.executors.ending import MARKER, end_processes
from tests.agents.launch.driving import alive


@pytest.fixture
def spawn():
    started = []

    def spawn(marker=None, group=0):
        env = {"PATH": os.environ["PATH"]} | ({MARKER: marker} if marker else {})
        started.append(subprocess.Popen(["cat"], env=env, process_group=group, stdin=-1, stdout=-1, bufsize=0))
        # Once it echoes, it runs with its own environment.
        started[-1].stdin.write(b"x")
        started[-1].stdout.read(1)
        return started[-1].pid

    yield spawn
    for process in started:
        process.communicate()


def test_the_marked_and_their_group_end_and_nothing_else(spawn):
    marker = uuid4().hex
    leader = spawn(marker)
    ours = [leader, spawn(group=leader), spawn(marker)]
    others = [spawn(), spawn(marker + "0")]
    end_processes(marker, leader)
    assert not any(map(alive, ours))
    assert all(map(alive, others))


@pytest.mark.parametrize("marker", ["stored", ""])
def test_a_stored_group_id_that_a_stranger_now_has_is_left_alone(spawn, marker):
    stranger = spawn()
    end_processes(marker, stranger)
    assert alive(stranger)


def test_a_group_that_the_caller_vouches_for_needs_no_marker(spawn):
    unmarked = spawn()
    end_processes(uuid4().hex, unmarked, group_is_ours=True)
    assert not alive(unmarked)
