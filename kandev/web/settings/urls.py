from django.urls import path

from kandev.web.settings import access, agents, index, task_actions

urlpatterns = [
    path("", index.index, name="settings"),
    path("task-actions/", task_actions.task_actions, name="task-actions"),
    path("access/", access.access, name="access"),
    path("access/tokens/<str:token_id>/revoke/", access.revoke_token),
    path("agents/", agents.agents, name="agents"),
    path("agents/new/", agents.new_agent, name="new-agent"),
    path("agents/<str:agent_id>/refresh/", agents.refresh_models),
    path("agents/<str:agent_id>/delete/", agents.delete_agent),
]
