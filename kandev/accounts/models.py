from axes.models import AccessAttempt
from django.contrib.auth.models import AbstractUser
from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models
from django.utils.crypto import salted_hmac

from kandev.core.records import Record


class User(AbstractUser):
    """A person. Staff users are the admins: they manage agents and profiles, and see every workspace."""

    @property
    def browser_id(self) -> str:
        """Names the user in a browser's storage. Unlike the primary key, it differs between installations."""
        return salted_hmac("browser id", str(self.pk), algorithm="sha256").hexdigest()[:16]


class ApiToken(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    last_used_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = "API token"
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name


class Browser(AbstractBaseSession):
    """A signed-in browser. Its key is the digest of its cookie."""

    session_key = models.CharField(primary_key=True, max_length=64)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=100, blank=True)
    signed_in_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "browser"

    def __str__(self) -> str:
        return self.name or "A browser"


class SignInLink(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    class Meta:
        verbose_name = "sign-in link"

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class Receipt(models.Model):
    """A write request that came with an idempotency key, and its response. See `kandev.accounts.receipts`."""

    id = models.CharField(primary_key=True, max_length=64, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    request_digest = models.CharField(max_length=64, editable=False)
    process = models.IntegerField(null=True, editable=False)  # the number of the process that is handling it
    answer = models.BinaryField(null=True)  # encrypted

    def __str__(self) -> str:
        return f"Receipt for {self.user}"


class FailedSignIn(AccessAttempt):
    """The wrong passwords for one name at one address, which django-axes counts."""

    class Meta:
        proxy = True
        verbose_name = "failed sign-in"

    def __str__(self) -> str:
        return f"Wrong passwords for {self.username}"
