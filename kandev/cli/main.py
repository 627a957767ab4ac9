"""The `kandev` command. Django is set up only once the arguments are understood."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

import django
from django.db import DatabaseError

from kandev.core import address, disk
from kandev.errors import Refusal


def main() -> None:
    words = sys.argv[1:]
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words = ["serve", *words]
    options = _parser().parse_args(words)
    os.environ["DJANGO_SETTINGS_MODULE"] = "kandev.settings"
    try:
        django.setup()
        disk.make_room()  # even opening the database writes
        options.run(options)
    except Refusal as refusal:
        sys.exit(refusal.message)
    except DatabaseError as error:
        sys.exit(f"Kandev cannot use its database: {str(error).strip()}. “kandev doctor” may say more.")
    except KeyboardInterrupt:
        pass


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kandev", description="A kanban board for coding agents.")
    parser.add_argument("--version", action="version", version=version("kandev"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    serve = commands.add_parser("serve", help="start Kandev and open the board (the default)")
    serve.add_argument("--host", default=address.DEFAULT_HOST, help="the address to listen on (default: %(default)s)")
    serve.add_argument("--port", default=address.DEFAULT_PORT, type=int, help="(default: %(default)s)")
    serve.add_argument("--no-browser", action="store_true", help="print the sign-in link without opening it")
    serve.add_argument("--no-agents", action="store_true", help="leave the agents to workers (PostgreSQL only)")
    serve.set_defaults(run=_serve)
    commands.add_parser("worker", help="run agents only, for a PostgreSQL installation").set_defaults(run=_work)

    for name, run, about in [
        ("login", _login, "print a one-time sign-in link"),
        ("token", _token, "print a new API token"),
    ]:
        command = commands.add_parser(name, help=about)
        command.add_argument("--user", metavar="NAME", help="for this user (default: the owner)")
        command.set_defaults(run=run)

    importing = commands.add_parser("import-kandev", help="import the database of the Go Kandev")
    importing.add_argument("file", metavar="FILE", type=Path, help="usually ~/.kandev/data/kandev.db")
    importing.add_argument("--dry-run", action="store_true", help="print the report and change nothing")
    importing.set_defaults(run=_import_kandev)

    for name, run, about in [
        ("backup", _backup, "write a consistent backup, also while Kandev runs"),
        ("restore", _restore, "restore a backup into an empty data folder or database"),
    ]:
        command = commands.add_parser(name, help=about)
        command.add_argument("file", metavar="FILE", type=Path)
        command.set_defaults(run=run)

    doctor = commands.add_parser("doctor", help="check git, the data folder, the agents and the profiles")
    doctor.set_defaults(run=_doctor)
    return parser


def _serve(options: argparse.Namespace) -> None:
    from kandev.cli.server import serve

    serve(options.host, options.port, open_browser=not options.no_browser, agents=not options.no_agents)


def _work(options: argparse.Namespace) -> None:
    from kandev.cli.server import work

    work()


def _login(options: argparse.Namespace) -> None:
    from kandev.accounts.credentials import issue_link
    from kandev.accounts.users import user_named

    _open_data()
    print(address.public_url() + issue_link(user_named(options.user)))


def _token(options: argparse.Namespace) -> None:
    from kandev.accounts.credentials import issue_token
    from kandev.accounts.users import user_named

    _open_data()
    print(issue_token(user_named(options.user), "Made with “kandev token”")[1])


def _import_kandev(options: argparse.Namespace) -> None:
    from kandev.accounts.users import ensure_owner
    from kandev.importers.go_kandev import import_tables, read_database

    tables = read_database(options.file)
    _open_data()
    print(import_tables(ensure_owner(), tables, dry_run=options.dry_run))
    print("\nConversations, worktrees and executors are never imported.")
    if options.dry_run:
        print("This was a dry run: nothing was changed. Run it without --dry-run to import.")


def _backup(options: argparse.Namespace) -> None:
    from kandev.accounts.users import is_set_up
    from kandev.core.backups import back_up

    if not is_set_up():
        sys.exit(
            "There is nothing to back up here. Set KANDEV_DATA_DIR and KANDEV_DATABASE_URL as the server has them."
        )
    _open_data()
    back_up(options.file.absolute())
    print(f"Wrote {options.file}. It holds the key to your secrets, so keep it private.")


def _restore(options: argparse.Namespace) -> None:
    from kandev.cli.restoring import restore

    restore(options.file)
    print("Restored. Start Kandev with “kandev”.")


def _doctor(options: argparse.Namespace) -> None:
    from kandev.cli.doctor import doctor

    sys.exit(0 if doctor() else 1)


def _open_data() -> None:
    from kandev.accounts.users import ensure_owner
    from kandev.core.migrating import migrate

    migrate()
    ensure_owner()
