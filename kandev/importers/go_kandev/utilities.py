"""Utility agents: the bindings and prompts of the built-ins, and the custom ones."""

import re

from kandev.importers.go_kandev.profiles import agent_name, explain_matches, legacy_matches, named_profile
from kandev.importers.go_kandev.rows import Row
from kandev.importers.go_kandev.run import Run, ids_of
from kandev.utilities.binding_rule import EXPLICIT, INHERIT, UNCONFIGURED, WHERE, Binding, normalise
from kandev.utilities.builtins import BUILTINS
from kandev.utilities.models import Utility
from kandev.utilities.prompts import PLACEHOLDER, VARIABLES


def import_utilities(run: Run) -> None:
    custom = []
    for row in run.new_rows("utility", ids_of(Utility) - set(BUILTINS)):
        ours = row.id if row.id in BUILTINS else f"builtin-{row.raw('name')}" if row.flag("builtin") else ""
        if ours in BUILTINS:
            _update_builtin(run, row, Utility.objects.get(pk=ours))
        else:
            custom.append(_custom(run, row))
    run.store("utility", custom)


def _update_builtin(run: Run, row: Row, utility: Utility) -> None:
    if utility.profile_binding_state == INHERIT:
        utility.profile_binding_state, utility.agent_profile_id = _binding(run, row, builtin=True)
    else:
        row.note.kept("its profile.")
    if utility.edited:
        row.note.kept("its prompt.")
    elif (prompt := _prompt(row)).strip() and prompt != utility.prompt:
        utility.prompt = prompt
        row.note.changed(f"it uses your prompt from the Go Kandev. Reset it {WHERE} to get ours.")
    utility.save()
    run.remember("utility", row.id)
    run.report.made["utility"] += 1


def _custom(run: Run, row: Row) -> Utility:
    if row.flag("builtin"):
        row.note.changed("Kandev has no such built-in, so it is a custom utility.")
    binding, prompt = _binding(run, row, builtin=False), _prompt(row)
    if not prompt.strip():
        row.note.to_do("it is turned off, since it has no prompt. Write one.")
    return Utility(
        id=row.id,
        name=row.name(),
        description=row.text("description", 1000),
        prompt=prompt,
        enabled=bool(prompt.strip()) and (row.flag("builtin") or row.flag("enabled", default=True)),
        profile_binding_state=binding.state,
        agent_profile_id=binding.profile_id,
    )


def _binding(run: Run, row: Row, *, builtin: bool) -> Binding:
    named = named_profile(row.reference("agent_profile_id"))
    before = Binding(row.raw("profile_binding_state") or EXPLICIT, named.pk if named else None)
    agent, model = agent_name(run, row.raw("agent_id")), row.raw("model")
    matches = legacy_matches(run, row.raw("agent_id"), model)
    after = normalise(before, builtin=builtin, profile_is_live=bool(named and not named.deleted_at), matches=matches)
    bound = named_profile(after.profile_id or "")
    if after.state == EXPLICIT and bound and bound.deleted_at:  # it matched a profile that was deleted here
        after = Binding(UNCONFIGURED, bound.pk)

    unmatched = explain_matches(agent, model, matches) if before == (EXPLICIT, None) else ""
    if after.state == UNCONFIGURED:
        why = f"its profile “{bound}” was deleted" if bound and bound.deleted_at else unmatched or "it had no profile"
        row.note.to_do(f"it is unavailable, since {why}. Choose a profile {WHERE}.")
    elif after.state == INHERIT and unmatched:
        row.note.changed(f"it now inherits the default utility profile, since {unmatched}.")
    elif bound and bound.problem:
        row.note.to_do(f"its profile “{bound}” is disabled. Enable it, or choose another {WHERE}.")
    elif bound and not named:
        row.note.changed(f"it now runs on the profile “{bound}”, the only one for {agent} with {model}.")
    return after


def _prompt(row: Row) -> str:
    def convert(placeholder: re.Match[str]) -> str:
        name = placeholder[1].removeprefix(".")
        if name in VARIABLES:
            return f"{{{{{name}}}}}"
        row.note.changed(f"{placeholder[0]} is not a variable here, so its prompt has the plain text [{name}].")
        return f"[{name}]"

    return PLACEHOLDER.sub(convert, row.text("prompt"))
