from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from kandev.api import (
    agents,
    changes,
    disk,
    docs,
    errors,
    executors,
    history,
    merging,
    messages,
    notifications,
    profiles,
    pushing,
    repositories,
    sessions,
    tasks,
    team,
    tokens,
    usage,
    user_settings,
    utilities,
    workflows,
    workspaces,
)
from kandev.api.auth import Token
from kandev.api.idempotency import idempotent
from kandev.api.parsing import BoundedParser

api = docs.DocumentedAPI(
    title="Kandev API",
    version="1",
    description=docs.DESCRIPTION,
    auth=Token(),
    parser=BoundedParser(),
    docs=docs.DocsPage(),
    docs_decorator=docs.for_users,
)
errors.handle_errors(api)
RESOURCES = (user_settings, agents, profiles, executors, workspaces, repositories, workflows, tasks, sessions, messages)
for resource in (*RESOURCES, changes, history, merging, pushing, notifications, utilities, usage, disk, team, tokens):
    api.add_router("", resource.router)

routes = api.urls
for route in routes[0]:
    # Each route authenticates its caller itself, and none accepts a cookie for a write.
    assert route.callback
    route.callback = login_not_required(csrf_exempt(idempotent(route.callback)))

urlpatterns = [path("api/v1/", routes)]
handler400, handler404, handler500 = errors.bad_request, errors.no_route, errors.crashed
