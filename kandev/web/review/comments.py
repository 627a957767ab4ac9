"""What the changes page does with comments."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from kandev.core.records import find
from kandev.review import comments
from kandev.review.agent_review import review_with_agent
from kandev.review.models import Comment, Side
from kandev.tasks.models import TaskState
from kandev.web.http import Request, done, number
from kandev.web.review.changes import address_of
from kandev.web.task.links import visible_task
from kandev.web.task.outcome import acted_on


@require_POST
def add(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    comments.add_comment(
        request.user,
        task,
        request.POST.get("text", ""),
        path=request.GET.get("path", ""),
        side=request.GET.get("side", Side.NEW),
        line=number(request, "line") or None,
        quote=request.POST.get("quote"),
    )
    return done(request, address_of(task))


@require_POST
def edit(request: Request, comment_id: str) -> HttpResponse:
    comment = comments.edit_comment(_comment(request, comment_id), request.POST.get("text", ""))
    return done(request, address_of(comment.task))


@require_POST
def delete(request: Request, comment_id: str) -> HttpResponse:
    comment = _comment(request, comment_id)
    comment.delete()
    return done(request, address_of(comment.task))


@require_POST
def send(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    task = comments.send_comments(request.user, task).task
    said = "Queued. The agent gets them when its task is no longer blocked."
    return acted_on(request, task, address_of(task), said if task.state == TaskState.BLOCKED else "Sent to the agent.")


@require_POST
def review(request: Request, task_id: str) -> HttpResponse:
    call, made = review_with_agent(request.user, visible_task(request, task_id))
    return render(request, "changes/comments.html#reviewed", {"call": call, "made": made})


def _comment(request: Request, comment_id: str) -> Comment:
    return find(Comment.objects.visible_to(request.user), comment_id)
