"""The names that prompts and outside clients rely on."""

TOOL_NAMES = {
    "create_task_kandev",
    "list_workspaces_kandev",
    "list_workflows_kandev",
    "list_workflow_steps_kandev",
    "list_repositories_kandev",
    "list_agent_profiles_kandev",
    "list_executor_profiles_kandev",
    "list_tasks_kandev",
    "list_related_tasks_kandev",
    "get_task_conversation_kandev",
    "update_task_kandev",
    "move_task_kandev",
    "message_task_kandev",
    "stop_task_kandev",
    "archive_task_kandev",
    "add_task_dependency_kandev",
    "remove_task_dependency_kandev",
    "step_complete_kandev",
    "ask_user_question_kandev",
}
