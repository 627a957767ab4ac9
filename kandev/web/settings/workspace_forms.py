"""A workspace's defaults, and the profile of each of its workflows and steps."""

from functools import cache

from django import forms
from django.http import QueryDict

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile, ExecutorProfile, ExecutorType
from kandev.core import records
from kandev.projects.models import Workflow, WorkflowStep, Workspace
from kandev.web.choices import Profiles, profile_label
from kandev.web.settings.saving import DraftForm


class PicksProfile(DraftForm):
    picker: str

    def __init__(self, data: QueryDict | None, record: Workspace | Workflow | WorkflowStep, profiles: Profiles) -> None:
        prefix = f"{record._meta.model_name}-{record.pk}"
        super().__init__(data, prefix=prefix, initial=forms.model_to_dict(record, [self.picker, *self.base_fields]))
        self.record = record
        self.profiles = profiles

    def offer_profiles(self, *, label: str, empty: str) -> None:
        kept = self.initial[self.picker], self.submitted.get(self.add_prefix(self.picker))

        @cache  # and not called at all while the form is folded away
        def choices() -> list[tuple[str, str]]:
            offered = [profile for profile in self.profiles.values() if not profile.problem or profile.pk in kept]
            return [("", empty), *((profile.pk, profile_label(profile)) for profile in offered)]

        self.fields[self.picker] = forms.TypedChoiceField(
            label=label,
            choices=choices,
            coerce=self.profiles.get,
            empty_value=None,
            required=False,
            widget=forms.Select({"data-redraw": True}),
        )

    @property
    def picked(self) -> AgentProfile | None:
        return self.profiles.get(self[self.picker].value())

    def apply(self, user: User) -> None:
        records.update(self.record, **self.changes)


class WorkspaceForm(PicksProfile):
    picker = "default_agent_profile"

    name = forms.CharField(max_length=200)
    default_executor_profile = forms.Field()

    def __init__(self, data: QueryDict | None, workspace: Workspace, profiles: Profiles) -> None:
        super().__init__(data, workspace, profiles)
        self.offer_profiles(label="Default profile", empty="None")
        self.fields[self.picker].help_text = "For a new task that gets no profile from anywhere else."
        self.executors = ExecutorProfile.objects.in_bulk()
        places = {ExecutorType.WORKTREE.value: "a separate git worktree", ExecutorType.LOCAL.value: "no isolation"}
        named = [(pk, f"{item.name} · {places[item.executor_id]}") for pk, item in self.executors.items()]
        self.fields["default_executor_profile"] = forms.TypedChoiceField(
            label="Default executor profile",
            help_text="Where agents work. A worktree gives each task its own folder and branch. In your checkout, "
            "agents edit the very files that you have open.",
            choices=[("", "None: each task gets a worktree"), *named],
            coerce=self.executors.get,
            empty_value=None,
            required=False,
            widget=forms.Select({"data-redraw": True}),
        )

    @property
    def runs_locally(self) -> bool:
        picked = self.executors.get(self["default_executor_profile"].value())
        return bool(picked and picked.executor_id == ExecutorType.LOCAL)


class WorkflowForm(PicksProfile):
    picker = "agent_profile"

    def __init__(self, data: QueryDict | None, workflow: Workflow, profiles: Profiles) -> None:
        super().__init__(data, workflow, profiles)
        self.offer_profiles(label="Whole workflow", empty="Same as the workspace")
        self.steps = [StepForm(data, step, profiles) for step in workflow.steps.all()]
        self.outline = " → ".join(step.record.name for step in self.steps)


class StepForm(PicksProfile):
    picker = "agent_profile"

    def __init__(self, data: QueryDict | None, step: WorkflowStep, profiles: Profiles) -> None:
        super().__init__(data, step, profiles)
        self.offer_profiles(label=step.name, empty="Same as the workflow")
