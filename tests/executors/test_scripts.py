import os
import sys

import pytest

from kandev.executors.backends import THIS_MACHINE
from kandev.executors.base import Command
from kandev.executors.scripts import script_command


@pytest.mark.parametrize(
    ("script", "code", "output"),
    [
        ("echo one >&2; false; echo two", 1, "one\n"),
        ("#!/usr/bin/env bash\n[[ a == a ]] && echo bash", 0, "bash\n"),
        ("\ufeff#!/usr/bin/env bash\r\n[[ a == a ]] && echo bash\r\n", 0, "bash\n"),
        ("\n#! /bin/bash -e -o pipefail\nfalse | true\necho reached", 1, ""),
        ("#!/usr/bin/env -S bash -e\necho $-; false; echo reached", 1, "ehB\n"),
        ("#!/bin/sh\nfalse\necho reached", 0, "reached\n"),
        (f"#!{sys.executable} -IS\nprint('é' * 2)", 0, "éé\n"),
        ("#!/no/such/shell\necho reached", 127, "The #! line names /no/such/shell, which is not installed.\n"),
    ],
)
def test_the_first_line_chooses_the_interpreter(tmp_path, script, code, output):
    with script_command(THIS_MACHINE, script) as argv:
        done = THIS_MACHINE.run(Command(argv, str(tmp_path), os.environ), time_limit=60)
    assert (done.code, done.output, list(tmp_path.iterdir())) == (code, output, [])
