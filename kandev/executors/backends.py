"""The backend of each type of executor."""

from collections.abc import Callable

from kandev.executors.base import Arguments, Backend, Command, R


class ThisMachine(Backend):
    """Runs commands directly, with the rights of the user who runs Kandev."""

    def command(self, wanted: Command) -> Command:
        return wanted

    def file_operation(self, operation: Callable[[*Arguments], R], *arguments: *Arguments) -> R:
        return operation(*arguments)


THIS_MACHINE = ThisMachine()
BACKENDS: dict[str, Backend] = {"worktree": THIS_MACHINE, "local": THIS_MACHINE}
