"""A workspace's defaults, and the profile of each of its workflows and steps."""

from functools import cache

from django import forms
from django.http import QueryDict

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile, ExecutorProfile, ExecutorType
from kandev.core import records
from kandev.projects.models import Workflow, WorkflowStep, Workspace
from kandev.web.choices import Profiles, profile_label
from kandev.web.settings.model_forms import RecordForm


class PicksProfile(RecordForm):
    picker: str

    def __init__(
        self, data: QueryDict | None, record: Workspace | Workflow | WorkflowStep, user: User, profiles: Profiles
    ) -> None:
        super().__init__(data, record, user, prefix=f"{record._meta.model_name}-{record.pk}")
        self.profiles = profiles

    def offer_profiles(self, *, empty: str) -> None:
        kept = self.initial[self.picker], self.submitted.get(self.add_prefix(self.picker))

        @cache  # and not called at all while the form is folded away
        def choices() -> list[tuple[str, str]]:
            offered = [profile for profile in self.profiles.values() if not profile.problem or profile.pk in kept]
            return [("", empty), *((profile.pk, profile_label(profile)) for profile in offered)]

        self.offer_records(self.picker, self.profiles, choices, forms.Select({"data-redraw": True}))

    @property
    def picked(self) -> AgentProfile | None:
        return self.profiles.get(self[self.picker].value())

    def apply(self, user: User) -> None:
        records.update(self.record, **self.changes)


class WorkspaceForm(PicksProfile):
    model = Workspace
    picker = "default_agent_profile"

    def __init__(self, data: QueryDict | None, workspace: Workspace, user: User, profiles: Profiles) -> None:
        super().__init__(data, workspace, user, profiles)
        self.offer_profiles(empty="None")
        self.executors = ExecutorProfile.objects.in_bulk()
        places = {ExecutorType.WORKTREE.value: "a separate git worktree", ExecutorType.LOCAL.value: "no isolation"}
        named = [(pk, f"{item.name} · {places[item.executor_id]}") for pk, item in self.executors.items()]
        choices = [("", "None: each task gets a worktree"), *named]
        self.offer_records("default_executor_profile", self.executors, choices, forms.Select({"data-redraw": True}))

    @property
    def runs_locally(self) -> bool:
        picked = self.executors.get(self["default_executor_profile"].value())
        return bool(picked and picked.executor_id == ExecutorType.LOCAL)


class WorkflowForm(PicksProfile):
    model = Workflow
    only = ("agent_profile",)
    picker = "agent_profile"

    def __init__(self, data: QueryDict | None, workflow: Workflow, user: User, profiles: Profiles) -> None:
        super().__init__(data, workflow, user, profiles)
        self.offer_profiles(empty="Same as the workspace")
        self.fields[self.picker].label = "Whole workflow"
        self.steps = [StepForm(data, step, user, profiles) for step in workflow.steps.all()]
        self.outline = " → ".join(step.record.name for step in self.steps)


class StepForm(PicksProfile):
    model = WorkflowStep
    only = ("agent_profile",)
    picker = "agent_profile"

    def __init__(self, data: QueryDict | None, step: WorkflowStep, user: User, profiles: Profiles) -> None:
        super().__init__(data, step, user, profiles)
        self.offer_profiles(empty="Same as the workflow")
        self.fields[self.picker].label = step.name
