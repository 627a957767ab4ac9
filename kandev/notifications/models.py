from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from kandev.accounts.models import User
from kandev.core.live.events import publish
from kandev.core.records import Record


class Event(models.TextChoices):
    """What a target can subscribe to. Each value is also the name of a boolean field of `Target`."""

    NEEDS_YOU = "needs_you", "Needs you"
    FAILS = "fails", "Fails"
    FINISHES = "finishes", "Finishes"
    MEETS_LIMIT = "meets_limit", "Meets a limit"


# The two kinds of message that are about no task.
TEST = "test"
OVERFLOW = "overflow"


class Target(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="notification_targets")
    name = models.CharField(max_length=100)
    scheme = models.CharField(max_length=32)
    sealed_url = models.TextField(editable=False)
    needs_you = models.BooleanField(default=True)
    fails = models.BooleanField(default=True)
    finishes = models.BooleanField(default=True)
    meets_limit = models.BooleanField(default=True)
    last_sent_at = models.DateTimeField(null=True, blank=True)
    last_error = models.TextField(blank=True, help_text="Why the latest attempt failed, if it did.")
    last_error_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = "notification target"

    def __str__(self) -> str:
        return self.name

    @property
    def masked_url(self) -> str:
        """The URL's scheme only, since any other part may be the secret: an ntfy topic, a webhook's host or path."""
        return f"{self.scheme}://••••••"

    @property
    def testing(self) -> bool:
        return self.notifications.filter(kind=TEST, due_at__isnull=False).exists()


class Notification(Record):
    """A message in the outbox. It is kept for a while after it is sent, so that the rate limits can count it."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="notifications")
    kind = models.CharField(max_length=16)
    task_id = models.CharField(max_length=64, blank=True)
    title = models.TextField()
    text = models.TextField()
    path = models.CharField(max_length=200, help_text="The page that it links to.")
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(
        null=True, blank=True, default=timezone.now, db_index=True, help_text="Empty once it is sent or given up."
    )

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.title


@receiver(post_delete, sender=Target)
def announce_removed(instance: Target, **_: object) -> None:
    publish("notification_target.deleted", {"id": instance.pk}, user_id=instance.user_id)
