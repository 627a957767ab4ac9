from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.http import HttpRequest

from kandev.accounts.models import User
from kandev.admin.base import RecordAdmin, link_to_list, user_of
from kandev.admin.site import site
from kandev.core import records
from kandev.projects import repositories, services, workflows
from kandev.projects.models import Repository, Workflow, WorkflowStep, Workspace
from kandev.tasks import flow, team


@admin.register(Workspace, site=site)
class WorkspaceAdmin(RecordAdmin):
    list_display = ["name", "default_agent_profile", "default_executor_profile", "created_at"]
    list_select_related = ["default_agent_profile", "default_executor_profile"]
    search_fields = ["name", "=id"]
    filter_horizontal = ["members"]

    def create(self, user: User, values: dict[str, Any]) -> Workspace:
        return services.create_workspace(user, **values)

    def relate(self, user: User, record: Workspace, name: str, related: list[User]) -> None:
        team.set_members(user, record, related)

    def delete_model(self, request: HttpRequest, obj: Workspace) -> None:
        services.delete_workspace(user_of(request), obj)


@admin.register(Repository, site=site)
class RepositoryAdmin(RecordAdmin):
    list_display = ["name", "workspace", "local_path", "default_branch"]
    list_filter = ["workspace"]
    search_fields = ["name", "local_path", "=id"]
    fixed_fields = ["workspace"]
    readonly_fields = ["url"]

    def before_write(self, request: HttpRequest, object_id: str | None) -> dict[str, Any]:
        """Ask git about the folder and the branch."""
        stored = self.get_object(request, unquote(object_id)) if object_id else None
        allowed = stored and self.has_change_permission(request) if object_id else self.has_add_permission(request)
        form = self.get_form(request, stored, change=bool(stored))(request.POST, instance=stored)
        return (
            repositories.checked(user_of(request), form.instance, form.values()) if allowed and form.is_valid() else {}
        )

    def delete_model(self, request: HttpRequest, obj: Repository) -> None:
        services.remove_repository(obj)


@admin.register(Workflow, site=site)
class WorkflowAdmin(RecordAdmin):
    list_display = ["name", "workspace", "agent_profile", "its_steps"]
    list_select_related = ["workspace", "agent_profile"]
    list_filter = ["workspace"]
    search_fields = ["name", "workspace__name", "=id"]
    fixed_fields = ["workspace"]

    @admin.display(description="Steps")
    def its_steps(self, workflow: Workflow) -> str:
        return link_to_list(WorkflowStep, "Show steps", workflow__exact=workflow.pk)

    def create(self, user: User, values: dict[str, Any]) -> Workflow:
        """Create the workflow with the default steps, since one without steps could hold no task."""
        workflow = services.add_default_workflow(values.pop("workspace"), values.pop("name"))
        return records.update(workflow, **values)

    def delete_model(self, request: HttpRequest, obj: Workflow) -> None:
        workflows.delete_workflow(obj)


@admin.register(WorkflowStep, site=site)
class WorkflowStepAdmin(RecordAdmin):
    list_display = ["name", "workflow", "workspace", "position", "is_start_step", "agent_profile"]
    list_select_related = ["workflow__workspace", "agent_profile"]
    list_filter = ["workflow__workspace", "is_start_step"]
    search_fields = ["name", "workflow__name", "=id"]
    ordering = ["workflow", "position"]
    fixed_fields = ["workflow"]
    # Workflows in different workspaces often share a name, so a plain list of them would not do.
    raw_id_fields = ["workflow", "pull_from_step"]

    @admin.display(ordering="workflow__workspace")
    def workspace(self, step: WorkflowStep) -> Workspace:
        return step.workflow.workspace

    def create(self, user: User, values: dict[str, Any]) -> WorkflowStep:
        return workflows.add_step(**values)

    def update(self, user: User, record: WorkflowStep, changes: dict[str, Any]) -> WorkflowStep:
        return flow.change_step(record, **changes)

    def delete_model(self, request: HttpRequest, obj: WorkflowStep) -> None:
        workflows.delete_step(obj)
