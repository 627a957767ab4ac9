from collections.abc import Iterable
from typing import Any, ClassVar

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models

from kandev.agents.fields import profile_reference
from kandev.core.configurable import Configurable
from kandev.core.live.events import publish
from kandev.core.urls import page_url
from kandev.errors import Conflict
from kandev.projects.models.workspace import InWorkspaceQuerySet, Workspace
from kandev.projects.step_events import validate_events


class Workflow(Configurable):
    WORKSPACE = "workspace"
    FIXED_FIELDS = ("workspace",)
    MEMBERS_READ = ("workspace", "name", "description", "prompt", "agent_profile")

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="workflows")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    prompt = models.TextField(blank=True, help_text="Comes before the prompt of every step.")
    agent_profile = profile_reference(verbose_name="profile")

    objects: ClassVar = InWorkspaceQuerySet["Workflow"].as_manager()

    class Meta:
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "name"],
                name="workflow_name_once_per_workspace",
                violation_error_message="This workspace has a workflow of that name. Choose another name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return page_url("workflow", self.pk)

    def announce(self, change: str) -> None:
        data = {"id": self.pk, "workspace_id": self.workspace_id}
        publish(f"workflow.{change}", data, workspace_id=self.workspace_id)

    def start_step(self) -> "WorkflowStep":
        """The last step marked as the start, or else the first."""
        steps = list(self.steps.all())
        if not steps:
            raise Conflict(f"The workflow “{self.name}” has no steps. Add one first.")
        return next((step for step in reversed(steps) if step.is_start_step), steps[0])


class StepColor(models.TextChoices):
    NEUTRAL = "bg-neutral-400", "Grey"
    BLUE = "bg-blue-500", "Blue"
    CYAN = "bg-cyan-500", "Cyan"
    GREEN = "bg-green-500", "Green"
    YELLOW = "bg-yellow-500", "Yellow"
    ORANGE = "bg-orange-500", "Orange"
    RED = "bg-red-500", "Red"
    PURPLE = "bg-purple-500", "Purple"


class WorkflowStep(Configurable):
    WORKSPACE = "workflow__workspace"
    FIXED_FIELDS = ("workflow", "position")
    MEMBERS_READ = (
        "workflow",
        "name",
        "position",
        "color",
        "is_start_step",
        "prompt",
        "allow_manual_move",
        "show_in_command_panel",
        "auto_advance_requires_signal",
        "cancel_triggers_turn_complete",
        "auto_archive_after_hours",
        "wip_limit",
        "pull_from_step",
        "events",
        "agent_profile",
    )

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="steps")
    name = models.CharField(max_length=200)
    position = models.IntegerField()
    color = models.CharField("colour", max_length=32, choices=StepColor, default=StepColor.NEUTRAL.value)
    is_start_step = models.BooleanField("tasks start here", default=False)
    prompt = models.TextField(
        blank=True, help_text="{{task_prompt}} stands for the task's own prompt. Left empty, the agent gets just that."
    )
    allow_manual_move = models.BooleanField("people can move tasks here", default=True)
    show_in_command_panel = models.BooleanField(default=False, help_text="Has no effect here; it is kept for export.")
    auto_advance_requires_signal = models.BooleanField(
        "move on only once the agent signals that the step is done", default=False
    )
    cancel_triggers_turn_complete = models.BooleanField("also move on when I stop the agent", default=False)
    auto_archive_after_hours = models.PositiveIntegerField(
        "archive after (hours)",
        default=0,
        validators=[MaxValueValidator(10**6)],
        help_text="Counted from a task's last activity. 0 is never.",
    )
    wip_limit = models.PositiveIntegerField(
        "WIP limit",
        default=0,
        validators=[MaxValueValidator(10**6)],
        help_text="The most tasks that it holds. 0 is no limit.",
    )
    pull_from_step = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="pull tasks from",
        help_text="Fills free places, so it needs a WIP limit. Adding a card does not trigger a pull.",
    )
    events = models.JSONField("actions", default=dict, blank=True, validators=[validate_events])
    agent_profile = profile_reference(verbose_name="profile")

    objects: ClassVar = InWorkspaceQuerySet["WorkflowStep"].as_manager()

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(
                fields=["workflow", "position"],
                name="one_step_per_position",
                violation_error_message="Another step of this workflow has that position.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.workflow.get_absolute_url()

    def announce(self, change: str) -> None:
        self.workflow.announce("updated")

    def clean_fields(self, exclude: Iterable[str] | None = None) -> None:
        skipped = set(exclude or ())
        super().clean_fields(skipped)
        siblings = WorkflowStep.objects.filter(workflow_id=self.workflow_id)
        pulls = dict(siblings.values_list("pk", "pull_from_step")) | {self.pk: self.pull_from_step_id}
        if "events" not in skipped and not self.move_targets <= pulls.keys():
            raise ValidationError({"events": "A move must lead to a step of this workflow."})
        if "pull_from_step" not in skipped and self.pull_from_step_id:
            if self.pull_from_step_id not in pulls:
                raise ValidationError({"pull_from_step": "Choose a step of this workflow to pull from."})
            # Each visited step is removed, so that the loop ends even if there is a cycle further on.
            source = pulls.pop(self.pk)
            while source in pulls:
                source = pulls.pop(source)
            if source == self.pk:
                circle = f"Tasks would be pulled in a circle back to “{self}”. Pull from another step, or from none."
                raise ValidationError({"pull_from_step": circle})

    @property
    def move_targets(self) -> set[str]:
        """The ids of the steps that its `move_to_step` actions name."""
        actions = (action for actions in self.events.values() for action in actions)
        return {action["config"]["step_id"] for action in actions if action["type"] == "move_to_step"}

    @property
    def hue(self) -> str:
        """The colour's name in the style sheet."""
        return self.color.split("-")[1]

    @property
    def starts_agent(self) -> bool:
        return "auto_start_agent" in self.actions("on_enter")

    def actions(self, event: str) -> dict[str, dict[str, Any]]:
        """The configuration of each action that this event sets off, by type."""
        return {action["type"]: action.get("config") or {} for action in self.events.get(event, [])}

    def destination(self, event: str) -> "WorkflowStep | None":
        """The step that this event moves a task to."""
        for kind, config in self.actions(event).items():
            steps = self.workflow.steps.all()
            match kind:
                case "move_to_next":
                    return next((step for step in steps if step.position > self.position), None)
                case "move_to_previous":
                    return next((step for step in reversed(steps) if step.position < self.position), None)
                case "move_to_step":
                    return next((step for step in steps if step.pk == config["step_id"]), None)
        return None
