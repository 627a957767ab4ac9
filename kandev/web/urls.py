from django.urls import include, path

from kandev.web import health, sign_in

urlpatterns = [
    path("health", health.health),
    path("sign-in/", sign_in.by_password, name="sign-in"),
    path("sign-in/<str:secret>/", sign_in.by_link),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("settings/", include("kandev.web.settings.urls")),
]
