from django.urls import include, path

from kandev.web import health
from kandev.web.accounts import invitation, sign_in
from kandev.web.board import first_run, moving, new_task
from kandev.web.board import page as board
from kandev.web.inbox import page as inbox
from kandev.web.inbox import pause
from kandev.web.review import base_branch, changes, merging, pushing
from kandev.web.review import comments as changes_comments
from kandev.web.review.linked_file import linked_file
from kandev.web.task import approval, assist, blockers, composer, conversation, subagents
from kandev.web.task import menu as task_menu
from kandev.web.task import page as task
from kandev.web.usage import page as usage

urlpatterns = [
    path("", board.board, name="board"),
    path("start/", first_run.add_first_repository, name="first-repository"),
    path("start/sample/", first_run.sample, name="sample"),
    path("tasks/new/", new_task.new_task, name="new-task"),
    path("tasks/add/", new_task.quick_add, name="quick-add"),
    path("tasks/improve/", assist.improve, name="improve-new-task"),
    path("tasks/<str:task_id>/", task.task_page, name="task"),
    path("tasks/<str:task_id>/changes/", changes.changes_page, name="changes"),
    path("tasks/<str:task_id>/changes/summary/", changes.summary, name="changes-summary"),
    path("tasks/<str:task_id>/changes/merge-preview/", changes.merge_preview, name="merge-preview"),
    path("tasks/<str:task_id>/changes/lines/", changes.lines, name="changes-lines"),
    path("tasks/<str:task_id>/changes/viewed/", changes.mark_viewed, name="mark-viewed"),
    path("tasks/<str:task_id>/changes/review/", changes_comments.review, name="review-changes"),
    path("tasks/<str:task_id>/file/", linked_file, name="task-file"),
    path("tasks/<str:task_id>/comments/", changes_comments.add, name="add-comment"),
    path("tasks/<str:task_id>/comments/send/", changes_comments.send, name="send-comments"),
    path("comments/<str:comment_id>/", changes_comments.edit, name="edit-comment"),
    path("comments/<str:comment_id>/delete/", changes_comments.delete, name="delete-comment"),
    path("tasks/<str:task_id>/edit/", task.edit, name="edit-task"),
    path("tasks/<str:task_id>/improve/", assist.improve, name="improve-task"),
    path("tasks/<str:task_id>/summarise/", assist.summarise, name="summarise-task"),
    path("tasks/<str:task_id>/approve/", approval.approve_with, name="approve-with"),
    path("tasks/<str:task_id>/do/approve/", approval.approve, name="approve-task"),
    path("tasks/<str:task_id>/do/reject/", approval.reject, name="reject-task"),
    path("tasks/<str:task_id>/move/", task.move, name="move-task"),
    path("tasks/<str:task_id>/archive/", task_menu.archive, name="archive-task"),
    path("tasks/<str:task_id>/duplicate/", task_menu.duplicate, name="duplicate-task"),
    path("tasks/<str:task_id>/delete/", task_menu.delete, name="delete-task"),
    path("tasks/<str:task_id>/menu/", moving.menu, name="card-menu"),
    path("tasks/<str:task_id>/place/", moving.place, name="place-card"),
    path("tasks/<str:task_id>/blockers/", blockers.add, name="add-blocker"),
    path("tasks/<str:task_id>/blockers/remove/", blockers.remove, name="remove-blocker"),
    path("tasks/<str:task_id>/do/<str:action>/", task.act, name="task-action"),
    path("tasks/<str:task_id>/messages/", conversation.transcript, name="transcript"),
    path("tasks/<str:task_id>/send/", composer.send, name="send-message"),
    path("tasks/<str:task_id>/switch/", composer.switch, name="switch-model"),
    path("tasks/<str:task_id>/continue/", composer.continue_with, name="continue-with"),
    path("tasks/<str:task_id>/ask-again/", composer.ask_again, name="ask-again"),
    path("tasks/<str:task_id>/commit/", merging.commit, name="commit"),
    path("tasks/<str:task_id>/merge/", merging.merge, name="merge"),
    path("tasks/<str:task_id>/push/", pushing.push, name="push"),
    path("tasks/<str:task_id>/pull/", pushing.pull, name="pull"),
    path("tasks/<str:task_id>/fix/", pushing.fix, name="ask-to-fix"),
    path("tasks/<str:task_id>/base/", base_branch.notice, name="base-notice"),
    path("tasks/<str:task_id>/base/update/", base_branch.update, name="update-base"),
    path("tasks/<str:task_id>/base/push/", base_branch.publish, name="publish-base"),
    path("tasks/<str:task_id>/base/replace/", merging.replace_base, name="replace-base"),
    path("tasks/<str:task_id>/update/", merging.update, name="update-branch"),
    path("tasks/<str:task_id>/resolve/", merging.resolve, name="resolve-conflict"),
    path("attachments/<str:attachment_id>/", conversation.attachment, name="attachment"),
    path("messages/<int:message_id>/remove/", conversation.remove, name="remove-message"),
    path("inbox/", inbox.inbox, name="inbox"),
    path("pause/", pause.pause, name="pause"),
    path("inbox/count/", inbox.count, name="inbox-count"),
    path("messages/<int:message_id>/", conversation.detail, name="message"),
    path("messages/<int:message_id>/subagent/", subagents.subagent, name="subagent"),
    path("messages/<int:message_id>/answer/", conversation.answer, name="answer"),
    path("usage/", usage.usage, name="usage"),
    path("usage/export/", usage.export, name="export-usage"),
    path("health", health.health, name="health"),
    path("sign-in/", sign_in.by_password, name="sign-in"),
    path("sign-in/<str:secret>/", sign_in.by_link, name="sign-in-link"),
    path("invitation/<str:secret>/", invitation.join, name="invitation"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("settings/", include("kandev.web.settings.urls")),
]
