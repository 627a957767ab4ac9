import pytest

from kandev.executors import process
from kandev.git.command import GitError, git, try_git


def test_a_failing_git_command_shows_no_credentials(checkout):
    with pytest.raises(GitError) as refusal:
        git(checkout, "-c", "alias.fail=!echo https://me:hunter2@example.com >&2; false", "fail")
    assert refusal.value.message.endswith("https://example.com")


def test_only_whole_lines_from_both_ends_of_a_hooks_long_output_are_read(checkout, monkeypatch):
    monkeypatch.setattr(process, "WATCHED_BYTES", 9)
    errors = try_git(checkout, "-c", "alias.loud=!seq 100 999 >&2", "loud").errors
    assert errors.split() == ["100", "101", "…", "998", "999"]


def test_so_too_of_what_a_pre_push_hook_prints_to_gits_own_output(checkout, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "WATCHED_BYTES", 9)
    try_git(tmp_path, "init", "--bare", "remote")
    (checkout / ".git/hooks/pre-push").write_text("#!/bin/sh\nseq 100 999\n")
    (checkout / ".git/hooks/pre-push").chmod(0o755)
    output = try_git(checkout, "push", str(tmp_path / "remote"), "main").output
    assert output.split() == ["100", "101", "…", "998", "999"]
