from django.urls import include, path

from kandev.web import board, composer, conversation, first_run, health, inbox, new_task, sign_in, subagents, task

urlpatterns = [
    path("", board.board, name="board"),
    path("start/", first_run.add_first_repository),
    path("start/sample/", first_run.sample),
    path("tasks/new/", new_task.new_task),
    path("tasks/<str:task_id>/", task.task_page, name="task"),
    path("tasks/<str:task_id>/edit/", task.edit),
    path("tasks/<str:task_id>/move/", task.move),
    path("tasks/<str:task_id>/archive/", task.archive),
    path("tasks/<str:task_id>/do/<str:action>/", task.act),
    path("tasks/<str:task_id>/messages/", conversation.transcript),
    path("tasks/<str:task_id>/send/", composer.send),
    path("tasks/<str:task_id>/switch/", composer.switch),
    path("tasks/<str:task_id>/continue/", composer.continue_with),
    path("tasks/<str:task_id>/ask-again/", composer.ask_again),
    path("attachments/<str:attachment_id>/", conversation.attachment),
    path("messages/<int:message_id>/remove/", conversation.remove),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/count/", inbox.count),
    path("messages/<int:message_id>/", conversation.detail),
    path("messages/<int:message_id>/subagent/", subagents.subagent),
    path("messages/<int:message_id>/answer/", conversation.answer),
    path("health", health.health),
    path("sign-in/", sign_in.by_password, name="sign-in"),
    path("sign-in/<str:secret>/", sign_in.by_link),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("settings/", include("kandev.web.settings.urls")),
]
