from django.urls import include, path

from kandev.web import health

urlpatterns = [
    path("health", health.health),
    path("settings/", include("kandev.web.settings.urls")),
]
