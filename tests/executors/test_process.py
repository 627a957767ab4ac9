import os
import sys

import psutil

from kandev.executors.process import Finished, run_process
from tests.harness import eventually


def run(script, time_limit=60, **options):
    return run_process(["sh", "-c", script], env={"PATH": os.environ["PATH"]}, time_limit=time_limit, **options)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_returns_the_code_and_both_outputs(tmp_path):
    assert run("pwd; echo no >&2; exit 3", cwd=str(tmp_path)) == Finished(
        3, f"{tmp_path}\n".encode(), "no\n", timed_out=False
    )


def test_only_the_given_environment_is_passed():
    assert run_process(["/usr/bin/env"], env={"A": "1"}, time_limit=60).output == "A=1\n"


def test_a_command_that_asks_gets_no_input():
    assert run("read answer || echo nothing").output == "nothing\n"


def test_a_command_is_away_from_the_terminal():
    finished = run_process([sys.executable, "-c", "import os; print(os.getsid(0))"], env={}, time_limit=60)
    assert int(finished.output) != os.getsid(0)


def test_bytes_that_are_no_text_are_replaced():
    assert run(r"printf 'caf\303\251 \377'").output == "café \N{REPLACEMENT CHARACTER}"


def test_long_output_is_kept_whole_and_long_errors_lose_their_middle():
    finished = run("seq 200000; seq 200000 >&2")
    numbers = [str(number) for number in range(1, 200_001)]
    assert finished.output.split() == numbers
    start, end = (part.split() for part in finished.errors.split("…"))
    assert (start, end) == (numbers[: len(start)], numbers[-len(end) :])
    assert min(len(start), len(end)) > 70_000


def test_the_time_limit_ends_the_children_too_and_keeps_the_output():
    finished = run("sleep 600 & echo $!; wait", time_limit=1)
    assert finished.timed_out
    assert eventually(lambda: has_ended(int(finished.output)))


def test_a_daemon_left_behind_is_neither_awaited_nor_ended():
    finished = run("sleep 600 & echo $!")
    assert (finished.code, finished.timed_out, has_ended(int(finished.output))) == (0, False, False)
    psutil.Process(int(finished.output)).kill()
