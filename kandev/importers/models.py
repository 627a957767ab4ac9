from django.db import models


class ImportedRow(models.Model):
    """A source row that has been imported. Later imports skip it, so changes and deletions made here are kept."""

    kind = models.CharField(max_length=32)
    source_id = models.CharField(max_length=64)
    imported_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "source_id"], name="row_is_imported_once")]

    def __str__(self) -> str:
        return f"{self.kind} {self.source_id}"
