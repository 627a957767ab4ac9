from django.contrib import admin

from kandev.admin.base import ReadOnly
from kandev.admin.site import site
from kandev.importers.models import ImportedRow


@admin.register(ImportedRow, site=site)
class ImportedRowAdmin(ReadOnly):
    list_display = ["source_id", "kind", "imported_at"]
    list_filter = ["kind"]
    search_fields = ["source_id"]
