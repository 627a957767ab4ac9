from django.urls import path

from kandev.web.settings import index

urlpatterns = [
    path("", index.index, name="settings"),
]
