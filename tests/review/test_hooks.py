import html
import re
import shutil
from dataclasses import replace

import pytest

from kandev.accounts.credentials import issue_token
from kandev.errors import Conflict
from kandev.executors import base
from kandev.git import failures
from kandev.git.hooks import HookFailed
from kandev.review import merging, pushing
from tests.review.conftest import AGENT
from tests.review.remotes import add_remote, script
from tests.tasks.turns import prompts, run_turn

# What husky 9 does: each script in the ignored folder runs the hook of its own name in the folder above.
HUSKY = 's=$(dirname "$(dirname "$0")")/$(basename "$0"); [ -f "$s" ] || exit 0; sh -e "$s" "$@"'
ALL = ("pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-merge", "pre-push")


@pytest.fixture
def log(tmp_path):
    file = tmp_path / "log"
    file.touch()
    return file


def taken(log):
    lines = log.read_text().splitlines()
    log.write_text("")
    return lines


def install_husky(home, log):
    home.commit({f".husky/{name}": f"echo {name} >> {log}" for name in ALL})
    home.put({".husky/_/.gitignore": "*", ".husky/_/h": HUSKY})
    for name in ALL:
        script(home / ".husky/_" / name, '. "$(dirname "$0")/h"')
    home.git("config", "core.hooksPath", ".husky/_")


def test_the_agents_own_commit_runs_huskys_hooks(begin, home, log):
    install_husky(home, log)
    _, work = begin()
    work.put({"a.txt": "two\n"}).git("add", "--all")
    work.git(*AGENT, "commit", "--message=Own")
    assert taken(log) == ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"]
    assert work.git("show", "--format=", "--name-only") == "a.txt"


def test_husky_runs_the_tasks_version_of_each_hook(begin, home, tmp_path, log):
    add_remote(home, tmp_path)
    install_husky(home, log)
    task, work = begin()
    shutil.rmtree(work / ".husky/_", ignore_errors=True)  # as if husky had been installed after the task began
    work.put({".husky/pre-commit": f"echo own pre-commit >> {log}"})
    taken(log)
    pushing.push(task.checkout)
    assert taken(log) == ["own pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-push"]
    assert not (work / ".husky/_").exists()

    home.commit({"b.txt": "two\n"})
    taken(log)
    merging.update_from_base(task.checkout)
    assert taken(log) == ["pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-merge"]
    merging.merge(task.checkout)
    assert taken(log) == ["own pre-commit", "prepare-commit-msg", "commit-msg", "post-merge", "post-commit"]


@pytest.mark.parametrize("path", ["notes/hooks", "../beside"])
def test_hooks_that_the_worktree_lacks_run_and_get_nothing_of_kandevs(begin, home, log, tmp_path, monkeypatch, path):
    monkeypatch.setenv("LANGUAGE", "ru")
    script(home / path / "commit-msg", f'env >> {log}; [ "$(head -1 "$1" | wc -m)" -le 36 ]')
    home.git("config", "core.hooksPath", path)
    task, work = begin()
    work.put({"a.txt": "two\n"})
    with pytest.raises(HookFailed, match="The commit-msg hook failed"):
        merging.commit(task.checkout, "я" * 36)
    merging.commit(task.checkout, "я" * 35)
    script(home / path / "pre-push", f"env >> {log}")
    add_remote(home, tmp_path)
    pushing.push(task.checkout)
    merging.merge(task.checkout, "я" * 35)
    variables = taken(log)
    assert variables.count("LANGUAGE=ru") == 4
    own = {"GIT_DIR", "GIT_EDITOR", "GIT_EXEC_PATH", "GIT_INDEX_FILE", "GIT_PREFIX"}  # git sets these itself
    names = {line.partition("=")[0] for line in variables if not re.match("GIT_(AUTHOR|COMMITTER)_", line)}
    assert {name for name in names if name.startswith(("GIT_", "GCM_", "SSH_", "LC_", "KANDEV", "DJANGO"))} <= own


@pytest.mark.parametrize(("squash", "first"), [(True, "pre-commit"), (False, "pre-merge-commit")])
def test_a_merges_hooks_see_the_merge_and_may_refuse_or_reword_it(begin, home, log, squash, first):
    task, work = begin()
    work.commit({"a.txt": "the task's\n"})
    work.put({"node_modules/tool": "installed\n"})
    tip = home.commit({"b.txt": "the base's\n"})
    seen = "git branch --show-current; git diff --cached --name-only; git status --porcelain -unormal | wc -l"
    script(home / ".git/hooks" / first, f"({seen}; cat a.txt b.txt node_modules/tool) >> {log}")
    script(
        home / ".git/hooks/commit-msg", 'grep -q ^fix: "$1" || { echo Name a type; exit 1; }; echo "\nBy: me" >> "$1"'
    )
    with pytest.raises(HookFailed, match="Name a type"):
        merging.merge(task.checkout, "Untyped", squash=squash)
    assert [line.strip() for line in taken(log)] == ["main", "a.txt", "1", "the task's", "the base's", "installed"]
    assert (home.git("rev-parse", "HEAD"), work.git("status", "--porcelain")) == (tip, "")
    assert not list((home / ".git").rglob("kandev-merge-*"))

    merging.merge(task.checkout, "fix: it", squash=squash)
    assert home.git("log", "-1", "--format=%B").strip() == "fix: it\n\nBy: me"
    assert (work / "node_modules/tool").exists()


def test_what_a_hook_adds_to_a_squash_does_not_land_unseen(begin, home):
    task, work = begin()
    work.commit({"a.txt": "two\n"})
    script(home / ".git/hooks/pre-commit", "echo formatted > a.txt; git add a.txt")
    with pytest.raises(HookFailed, match=r"A hook changed a\.txt"):
        merging.merge(task.checkout)
    assert [(folder / "a.txt").read_text() for folder in (home, work)] == ["one\n", "formatted\n"]


def test_hooks_follow_a_merge_into_a_branch_that_is_checked_out_nowhere(begin, home, log):
    task, work = begin()
    work.commit({"a.txt": "two\n"})
    home.git("checkout", "--detach")
    for name in ("post-merge", "post-commit"):
        script(home / ".git/hooks" / name, f"echo {name} $1 $(git log -1 --format=%s) >> {log}; exit 1")
    merging.merge(task.checkout, "Landed")
    assert taken(log) == ["post-merge 1 Landed", "post-commit Landed"]


def test_lefthook_gets_its_ignored_settings_and_is_not_skipped_where_it_is_missing(begin, home, log):
    home.put({".git/info/exclude": "lefthook-local.yml\n", "lefthook-local.yml": "local\n"})
    task, work = begin()
    found = 'if [ -x node_modules/lefthook ]; then node_modules/lefthook "$@"'
    script(home / ".git/hooks/pre-commit", f'{found}; else echo "Can\'t find lefthook in PATH"; fi')
    work.put({"a.txt": "two\n"})
    with pytest.raises(HookFailed, match="lefthook is not installed"):
        merging.commit(task.checkout)
    script(work / "node_modules/lefthook", f'[ "$1" = --help ] || cat lefthook-local.yml >> {log}')
    merging.commit(task.checkout)
    assert taken(log) == ["local"]


def test_a_hook_that_git_passes_over_is_named(client, owner, begin, home, make_profile):
    client.force_login(owner)
    task, work = begin(agent_profile_id=make_profile("Builder").pk, start_agent=True)
    run_turn(task)
    home.put({".git/hooks/pre-commit": "exit 1"})
    work.put({"a.txt": "two\n"})
    assert "pre-commit hook does not run, because it is not executable" in client.get(f"/tasks/{task.pk}/commit/").text
    home.git("config", "core.hooksPath", ".husky/_")
    merging.commit(task.checkout)
    merging.merge(task.checkout)
    [warning] = task.messages.filter(type="warning")
    assert "“.husky/_”, and there is no such folder" in warning.text
    home.git("config", "core.hooksPath", "/dev/null")
    assert "hook" not in client.get(f"/tasks/{task.pk}/commit/", headers={"HX-Request": "true"}).text


def test_a_failing_hook_shows_its_output_keeps_the_message_and_goes_to_the_agent(
    client, owner, begin, home, make_profile
):
    client.force_login(owner)
    task, work = begin(agent_profile_id=make_profile("Builder").pk)
    home.commit({"b.txt": "two\n"})
    work.commit({"c.txt": "two\n"})
    for name in ("pre-commit", "pre-merge-commit"):
        script(home / ".git/hooks" / name, r"printf '\033[31m<b>Unused</b>\033[0m\n'; exit 1")
    work.put({"a.txt": "two\n"})
    url = f"/tasks/{task.pk}"

    def fields(page):
        return {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', page)}

    seen = fields(client.get(f"{url}/commit/").text)["seen"]
    assert "Ask the agent to fix it" in client.post(f"{url}/update/", {"seen": seen}).text
    page = client.post(f"{url}/commit/", {"message": "Typed with care", "seen": seen}).text
    assert '<span class="ansi-red">&lt;b&gt;Unused&lt;/b&gt;</span>' in page
    assert "Typed with care" in page
    assert "Typed with care" in client.get(f"{url}/commit/").text
    assert work.git("diff", "--cached", "--name-only") == ""

    headers = {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}
    refusal = client.post(f"/api/v1{url}/commit", {}, "application/json", headers=headers).json()
    assert (refusal["code"], "Unused" in refusal["error"]) == ("hook_failed", True)
    request = {name: refusal[name] for name in ("fix", "output")}
    assert request == {name: fields(page)[name] for name in request}
    client.post(f"{url}/fix/", request)
    client.post(f"/api/v1{url}/fix", request, "application/json", headers=headers)
    asked = [text for text in prompts(task) if text.startswith("The pre-commit hook failed")]
    assert [text.splitlines()[-1] for text in asked] == ["    <b>Unused</b>"] * 2


def test_what_is_written_beside_a_borrowed_file_stays(begin, home):
    home.put({".git/info/exclude": ".lefthook-local\n", ".lefthook-local/a": "a", ".lefthook-local/b/c": "c"})
    task, work = begin()
    script(home / ".git/hooks/pre-commit", "cd .lefthook-local; echo edited > a; echo new > d")
    work.put({"a.txt": "two\n"})
    merging.commit(task.checkout)
    assert sorted(path.name for path in work.glob(".lefthook-local/*")) == ["a", "d"]


def test_a_hook_that_undoes_every_change_makes_no_empty_commit(begin, home):
    task, work = begin()
    script(home / ".git/hooks/pre-commit", "git checkout HEAD -- a.txt")
    work.put({"a.txt": "one  \n"})
    with pytest.raises(Conflict, match="nothing to commit"):
        merging.commit(task.checkout)
    assert work.git("rev-parse", "HEAD") == home.git("rev-parse", "HEAD")


def test_a_commit_whose_last_hook_runs_out_of_time_keeps_its_index(begin, home, monkeypatch):
    def time_out_after_a_commit(argv, **options):
        return replace(run(argv, **options), timed_out="commit" in argv)

    (task, work), run = begin(), base.run_process
    monkeypatch.setattr(base, "run_process", time_out_after_a_commit)
    work.put({"a.txt": "two\n"})
    with pytest.raises(Conflict, match="did not finish"):
        merging.commit(task.checkout)
    assert work.git("status", "--porcelain") == ""


def test_credentials_are_removed_from_output_wherever_it_is_cut():
    address = "https://me:hunter2@example.com"
    before = "x" * (failures.KEPT_OUTPUT // 4 - address.index("@") - 1)
    assert "hunter2" not in failures.cut(f"{before} {address} {'x' * failures.KEPT_OUTPUT}")
