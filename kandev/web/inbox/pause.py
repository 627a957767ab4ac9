"""The switch that pauses all of a user's agents, and the banner that says so."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from kandev.preferences.services import update_settings
from kandev.web.http import Request, back, done


def pause(request: Request) -> HttpResponse:
    if request.method != "POST":
        return render(request, "base.html#paused")
    # The button names the state that it wants, so one on a stale page cannot flip it the wrong way.
    update_settings(request.user, agents_paused="resume" not in request.POST)
    return done(request, back(request, reverse("board")))
