"""The base of the records that people configure.

Each editable column of such a model is a setting. The page forms, the API's schemas, the admin and the history are all
made from those columns, with their labels, help texts and validators.
"""

from collections.abc import Collection
from typing import ClassVar

from django.db import models

from kandev.core.records import Record


class Configurable(Record):
    # Columns that say where the record belongs or came from. They are shown, but are not settings.
    FIXED_FIELDS: ClassVar[Collection[str]] = ()
    # Any other field is hidden from members, so a new one stays hidden until it is listed here.
    MEMBERS_READ: ClassVar[Collection[str]] = ()
    # Fields that members read, but only admins change.
    ADMINS_CHANGE: ClassVar[Collection[str]] = ()

    class Meta:
        abstract = True

    @classmethod
    def editable_fields(cls) -> list[models.Field]:
        """The settings and the fixed fields."""
        return [field for field in cls._meta.concrete_fields if field.editable]

    @classmethod
    def setting_fields(cls) -> list[models.Field]:
        return [field for field in cls.editable_fields() if field.name not in cls.FIXED_FIELDS]

    @classmethod
    def members_read(cls, name: str) -> bool:
        """Return whether members may read this field. A reference may be named with or without `_id`."""
        return cls._meta.get_field(name).name in cls.MEMBERS_READ

    @classmethod
    def members_change(cls, name: str) -> bool:
        """Whether a member who may edit the record may change this field of it."""
        return cls.members_read(name) and cls._meta.get_field(name).name not in cls.ADMINS_CHANGE
