from django.urls import include, path

from kandev.web import board, conversation, first_run, health, new_task, sign_in, task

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
    path("tasks/<str:task_id>/send/", conversation.send),
    path("messages/<int:message_id>/", conversation.detail),
    path("messages/<int:message_id>/answer/", conversation.answer),
    path("health", health.health),
    path("sign-in/", sign_in.by_password, name="sign-in"),
    path("sign-in/<str:secret>/", sign_in.by_link),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("settings/", include("kandev.web.settings.urls")),
]
