from django.urls import path

from kandev.web.settings import access, agents, index, profiles, repositories, task_actions, workspaces

urlpatterns = [
    path("", index.index, name="settings"),
    path("task-actions/", task_actions.task_actions, name="task-actions"),
    path("access/", access.access, name="access"),
    path("access/tokens/<str:token_id>/revoke/", access.revoke_token),
    path("agents/", agents.agents, name="agents"),
    path("agents/new/", agents.new_agent, name="new-agent"),
    path("agents/<str:agent_id>/refresh/", agents.refresh_models),
    path("agents/<str:agent_id>/delete/", agents.delete_agent),
    path("agents/<str:agent_id>/", agents.edit_agent),
    path("agents/<str:agent_id>/profiles/new/", profiles.new_profile, name="new-profile"),
    path("agents/profiles/<str:profile_id>/", profiles.edit_profile, name="profile"),
    path("agents/profiles/<str:profile_id>/delete/", profiles.delete_profile),
    path("workspaces/", workspaces.workspaces, name="workspaces"),
    path("workspaces/<str:workspace_id>/", workspaces.edit_workspace, name="workspace"),
    path("workspaces/<str:workspace_id>/delete/", workspaces.delete_workspace),
    path("workspaces/<str:workspace_id>/repositories/", repositories.add_repository),
    path("workspaces/repositories/<str:repository_id>/", repositories.edit_repository),
    path("workspaces/repositories/<str:repository_id>/remove/", repositories.remove_repository),
]
