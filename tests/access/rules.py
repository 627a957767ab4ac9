"""Who may use each route and tool. One that is not listed here fails the walk.

A line is an address or a tool. Methods before an address narrow the line to them.
"""

PUBLIC = "public"
USER = "any user, who gets only their own data and what the team shares"
MEMBER = "the workspace's members, or the user whose record it is; to others it looks absent"
ADMIN = "admins"

TABLE = {
    PUBLIC: """
        /health
        /sign-in/
        /sign-out/
        /sign-in/{secret}/
        /invitation/{secret}/
        /admin/login/
        /api/v1/
    """,
    USER: """
        /
        /start/
        /tasks/improve/
        /inbox/
        /inbox/count/
        /pause/
        /usage/
        /usage/export/
        /settings/
        /settings/task-actions/
        /settings/history/
        /settings/disk/
        /settings/access/
        /settings/access/pair/
        /settings/connect/
        /settings/notifications/
        /settings/agents/
        GET /settings/agents/profiles/{profile_id}/
        /settings/executors/
        /settings/utility-agents/
        /settings/utility-agents/{utility_id}/
        /settings/utility-agents/{utility_id}/activity/
        /settings/utility-agents/{utility_id}/try/
        /settings/workspaces/
        /settings/repositories/progress/
        /api/v1/docs
        /api/v1/openapi.json
        /api/v1/events
        /api/v1/user/settings
        /api/v1/user/tokens
        /api/v1/user/browsers
        /api/v1/user/pairing-link
        /api/v1/user/notification-targets
        GET /api/v1/agents
        GET /api/v1/agents/{agent_id}
        /api/v1/agent-profiles
        GET /api/v1/agent-profiles/{profile_id}
        /api/v1/executors
        GET /api/v1/executor-profiles/{executor_profile_id}
        /api/v1/workspaces
        /api/v1/inbox
        /api/v1/history
        /api/v1/disk
        /api/v1/usage
        /api/v1/usage.csv
        GET /api/v1/utility/agents
        GET /api/v1/utility/agents/{utility_id}
        /api/v1/utility/agents/{utility_id}/calls
        /api/v1/utility/execute
        /mcp
        ask_user_question_kandev
        step_complete_kandev
        list_workspaces_kandev
        list_agent_profiles_kandev
        list_executor_profiles_kandev
    """,
    MEMBER: """
        /tasks/new/
        /tasks/add/
        /tasks/{task_id}/
        /tasks/{task_id}/file/
        /tasks/{task_id}/changes/
        /tasks/{task_id}/changes/summary/
        /tasks/{task_id}/changes/merge-preview/
        /tasks/{task_id}/changes/lines/
        /tasks/{task_id}/changes/viewed/
        /tasks/{task_id}/changes/review/
        /tasks/{task_id}/comments/
        /tasks/{task_id}/comments/send/
        /comments/{comment_id}/
        /comments/{comment_id}/delete/
        /tasks/{task_id}/edit/
        /tasks/{task_id}/improve/
        /tasks/{task_id}/summarise/
        /tasks/{task_id}/approve/
        /tasks/{task_id}/do/approve/
        /tasks/{task_id}/do/reject/
        /tasks/{task_id}/move/
        /tasks/{task_id}/archive/
        /tasks/{task_id}/duplicate/
        /tasks/{task_id}/delete/
        /tasks/{task_id}/menu/
        /tasks/{task_id}/place/
        /tasks/{task_id}/blockers/
        /tasks/{task_id}/blockers/remove/
        /tasks/{task_id}/do/{action}/
        /tasks/{task_id}/messages/
        /tasks/{task_id}/send/
        /tasks/{task_id}/switch/
        /tasks/{task_id}/continue/
        /tasks/{task_id}/ask-again/
        /tasks/{task_id}/commit/
        /tasks/{task_id}/merge/
        /tasks/{task_id}/push/
        /tasks/{task_id}/pull/
        /tasks/{task_id}/fix/
        /tasks/{task_id}/base/
        /tasks/{task_id}/base/update/
        /tasks/{task_id}/base/push/
        /tasks/{task_id}/base/replace/
        /tasks/{task_id}/update/
        /tasks/{task_id}/resolve/
        /attachments/{attachment_id}/
        /messages/{message_id}/remove/
        /messages/{message_id}/
        /messages/{message_id}/subagent/
        /messages/{message_id}/answer/
        /settings/history/{entry_id}/undo/
        /settings/disk/{task_id}/free/
        /settings/access/tokens/{token_id}/revoke/
        /settings/notifications/{target_id}/events/
        /settings/notifications/{target_id}/test/
        /settings/notifications/{target_id}/remove/
        /settings/access/browsers/{browser_id}/revoke/
        /settings/workflows/{workflow_id}/
        /settings/workflows/{workflow_id}/export/
        /settings/workflows/{workflow_id}/delete/
        /settings/workflows/{workflow_id}/steps/{step_id}/delete/
        /settings/workspaces/{workspace_id}/workflows/new/
        /settings/workspaces/{workspace_id}/workflows/import/
        /settings/workspaces/{workspace_id}/
        /settings/workspaces/{workspace_id}/delete/
        /settings/workspaces/{workspace_id}/repositories/
        /settings/workspaces/repositories/{repository_id}/
        /settings/workspaces/repositories/{repository_id}/remove/
        /api/v1/workspaces/{workspace_id}
        /api/v1/workspaces/{workspace_id}/repositories
        /api/v1/repositories/{repository_id}
        /api/v1/repositories/{repository_id}/branches
        /api/v1/workspaces/{workspace_id}/workflows
        /api/v1/workspaces/{workspace_id}/workflows/import
        /api/v1/workflows/{workflow_id}/export
        /api/v1/workflows/{workflow_id}
        /api/v1/workflows/{workflow_id}/steps
        /api/v1/workflows/{workflow_id}/reorder
        /api/v1/workflow-steps/{step_id}
        /api/v1/workspaces/{workspace_id}/tasks
        /api/v1/tasks
        /api/v1/tasks/{task_id}
        /api/v1/tasks/{task_id}/start
        /api/v1/tasks/{task_id}/stop
        /api/v1/tasks/{task_id}/approval
        /api/v1/tasks/{task_id}/approve
        /api/v1/tasks/{task_id}/reject
        /api/v1/tasks/{task_id}/descendants
        /api/v1/tasks/{task_id}/stop-all
        /api/v1/tasks/{task_id}/archive
        /api/v1/tasks/{task_id}/folder
        /api/v1/tasks/{task_id}/unarchive
        /api/v1/tasks/{task_id}/summarise
        /api/v1/tasks/{task_id}/move
        /api/v1/tasks/{task_id}/duplicate
        /api/v1/tasks/{task_id}/blockers
        /api/v1/tasks/{task_id}/blockers/{blocker_id}
        /api/v1/tasks/{task_id}/sessions
        /api/v1/task-sessions/{session_id}
        /api/v1/tasks/{task_id}/switch
        /api/v1/tasks/{task_id}/continue
        /api/v1/task-sessions/{session_id}/allowed-scopes
        /api/v1/task-sessions/{session_id}/messages
        /api/v1/tasks/{task_id}/messages
        /api/v1/tasks/{task_id}/turns
        /api/v1/messages/{message_id}
        /api/v1/messages/{message_id}/answer
        /api/v1/attachments/{attachment_id}
        /api/v1/tasks/{task_id}/file
        /api/v1/tasks/{task_id}/changes
        /api/v1/tasks/{task_id}/changes/patch
        /api/v1/tasks/{task_id}/changes/viewed
        /api/v1/tasks/{task_id}/outlook
        /api/v1/tasks/{task_id}/comments
        /api/v1/tasks/{task_id}/comments/send
        /api/v1/comments/{comment_id}
        /api/v1/tasks/{task_id}/review
        /api/v1/history/{entry_id}/undo
        /api/v1/tasks/{task_id}/commit
        /api/v1/tasks/{task_id}/update
        /api/v1/tasks/{task_id}/merge
        /api/v1/tasks/{task_id}/resolve
        /api/v1/tasks/{task_id}/push
        /api/v1/tasks/{task_id}/pull
        /api/v1/tasks/{task_id}/fix
        /api/v1/tasks/{task_id}/base
        /api/v1/tasks/{task_id}/base/update
        /api/v1/tasks/{task_id}/base/push
        /api/v1/tasks/{task_id}/base/replace
        /api/v1/tasks/{task_id}/suggest/{purpose}
        /api/v1/user/notification-targets/{target_id}
        /api/v1/user/notification-targets/{target_id}/test
        /api/v1/user/tokens/{token_id}
        /api/v1/user/browsers/{browser_id}
        update_task_kandev
        move_task_kandev
        message_task_kandev
        stop_task_kandev
        archive_task_kandev
        add_task_dependency_kandev
        remove_task_dependency_kandev
        create_task_kandev
        list_workflows_kandev
        list_workflow_steps_kandev
        list_repositories_kandev
        list_tasks_kandev
        list_related_tasks_kandev
        get_task_conversation_kandev
    """,
    ADMIN: """
        /start/sample/
        /settings/team/
        /settings/team/{user_id}/
        /settings/team/invitations/{invitation_id}/revoke/
        /settings/agents/new/
        /settings/agents/{agent_id}/
        /settings/agents/{agent_id}/refresh/
        /settings/agents/{agent_id}/delete/
        /settings/agents/{agent_id}/profiles/new/
        POST /settings/agents/profiles/{profile_id}/
        /settings/agents/profiles/{profile_id}/delete/
        /settings/agents/profiles/{profile_id}/duplicate/
        /settings/executors/{executor_id}/new/
        /settings/executors/profiles/{profile_id}/
        /settings/utility-agents/new/
        /settings/utility-agents/{utility_id}/use-default/
        /settings/utility-agents/{utility_id}/restore/
        /settings/utility-agents/{utility_id}/delete/
        /settings/repositories/suggestions/
        POST /api/v1/agents
        PATCH DELETE /api/v1/agents/{agent_id}
        /api/v1/agents/{agent_id}/probe
        /api/v1/agents/{agent_id}/profiles
        PATCH DELETE /api/v1/agent-profiles/{profile_id}
        /api/v1/agent-profiles/{profile_id}/duplicate
        /api/v1/agent-profiles/{profile_id}/command
        /api/v1/executors/{executor_id}/profiles
        PATCH /api/v1/executor-profiles/{executor_profile_id}
        /api/v1/folders
        /api/v1/sample
        POST /api/v1/utility/agents
        PATCH DELETE /api/v1/utility/agents/{utility_id}
        /api/v1/utility/agents/{utility_id}/reset
        /api/v1/users
        /api/v1/users/{user_id}
        /api/v1/invitations
        /api/v1/invitations/{invitation_id}
    """,
}

RULES = {
    (method, address): rule
    for rule, lines in TABLE.items()
    for *methods, address in map(str.split, lines.strip().splitlines())
    for method in methods or [None]
}


def rule_for(method, address):
    """Django's admin site guards all of its pages in one place, so they share one rule."""
    return RULES.get((method, address)) or RULES.get((None, address)) or (address.startswith("/admin/") and ADMIN)
