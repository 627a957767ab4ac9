from django.urls import include, path

urlpatterns = [
    path("", include("kandev.web.urls")),
]
