"""What the changes page does with comments."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from kandev.core.records import find
from kandev.review import comments
from kandev.review.agent_review import review_with_agent
from kandev.review.models import Comment, Side
from kandev.web.http import Request, done, number
from kandev.web.review.changes import address_of
from kandev.web.task.links import visible_task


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
    comments.send_comments(request.user, task)
    return trigger_client_event(done(request, address_of(task)), "toast", {"value": "Sent to the agent."})


@require_POST
def review(request: Request, task_id: str) -> HttpResponse:
    call, made = review_with_agent(request.user, visible_task(request, task_id))
    return render(request, "changes/comments.html#reviewed", {"call": call, "made": made})


def _comment(request: Request, comment_id: str) -> Comment:
    return find(Comment.objects.visible_to(request.user), comment_id)
