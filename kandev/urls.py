from django.urls import include, path

from kandev.admin import site
from kandev.web.middleware import bad_request

# The API is not here: `kandev.api.middleware` gives it a URLconf of its own.
urlpatterns = [
    path("", include("kandev.web.urls")),
    path("admin/", site.urls),
]
handler400 = bad_request
