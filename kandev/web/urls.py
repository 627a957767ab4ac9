from django.urls import include, path

from kandev.web import health
from kandev.web.accounts import invitation, sign_in
from kandev.web.board import first_run, moving, new_task
from kandev.web.board import page as board
from kandev.web.inbox import page as inbox
from kandev.web.inbox import pause
from kandev.web.review import changes
from kandev.web.review import comments as changes_comments
from kandev.web.review import merging as landing
from kandev.web.task import approval, assist, blockers, composer, conversation, subagents
from kandev.web.task import menu as task_menu
from kandev.web.task import page as task
from kandev.web.usage import page as usage

urlpatterns = [
    path("", board.board, name="board"),
    path("start/", first_run.add_first_repository),
    path("start/sample/", first_run.sample),
    path("tasks/new/", new_task.new_task),
    path("tasks/add/", new_task.quick_add),
    path("tasks/improve/", assist.improve),
    path("tasks/<str:task_id>/", task.task_page, name="task"),
    path("tasks/<str:task_id>/changes/", changes.changes_page),
    path("tasks/<str:task_id>/changes/summary/", changes.summary),
    path("tasks/<str:task_id>/changes/outlook/", changes.outlook),
    path("tasks/<str:task_id>/changes/lines/", changes.lines),
    path("tasks/<str:task_id>/changes/viewed/", changes.mark_viewed),
    path("tasks/<str:task_id>/changes/review/", changes_comments.review),
    path("tasks/<str:task_id>/comments/", changes_comments.add),
    path("tasks/<str:task_id>/comments/send/", changes_comments.send),
    path("comments/<str:comment_id>/", changes_comments.edit),
    path("comments/<str:comment_id>/delete/", changes_comments.delete),
    path("tasks/<str:task_id>/edit/", task.edit),
    path("tasks/<str:task_id>/improve/", assist.improve),
    path("tasks/<str:task_id>/summarise/", assist.summarise),
    path("tasks/<str:task_id>/approve/", approval.approve_with),
    path("tasks/<str:task_id>/do/approve/", approval.approve),
    path("tasks/<str:task_id>/move/", task.move),
    path("tasks/<str:task_id>/archive/", task_menu.archive),
    path("tasks/<str:task_id>/duplicate/", task_menu.duplicate),
    path("tasks/<str:task_id>/delete/", task_menu.delete),
    path("tasks/<str:task_id>/menu/", moving.menu),
    path("tasks/<str:task_id>/place/", moving.place),
    path("tasks/<str:task_id>/blockers/", blockers.add),
    path("tasks/<str:task_id>/blockers/remove/", blockers.remove),
    path("tasks/<str:task_id>/do/<str:action>/", task.act),
    path("tasks/<str:task_id>/messages/", conversation.transcript),
    path("tasks/<str:task_id>/send/", composer.send),
    path("tasks/<str:task_id>/switch/", composer.switch),
    path("tasks/<str:task_id>/continue/", composer.continue_with),
    path("tasks/<str:task_id>/ask-again/", composer.ask_again),
    path("tasks/<str:task_id>/commit/", landing.commit),
    path("tasks/<str:task_id>/merge/", landing.merge),
    path("tasks/<str:task_id>/push/", landing.push),
    path("tasks/<str:task_id>/update/", landing.update),
    path("tasks/<str:task_id>/resolve/", landing.resolve),
    path("attachments/<str:attachment_id>/", conversation.attachment),
    path("messages/<int:message_id>/remove/", conversation.remove),
    path("inbox/", inbox.inbox, name="inbox"),
    path("pause/", pause.pause),
    path("inbox/count/", inbox.count),
    path("messages/<int:message_id>/", conversation.detail),
    path("messages/<int:message_id>/subagent/", subagents.subagent),
    path("messages/<int:message_id>/answer/", conversation.answer),
    path("usage/", usage.usage, name="usage"),
    path("usage/export/", usage.export),
    path("health", health.health),
    path("sign-in/", sign_in.by_password, name="sign-in"),
    path("sign-in/<str:secret>/", sign_in.by_link),
    path("invitation/<str:secret>/", invitation.join),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("settings/", include("kandev.web.settings.urls")),
]
