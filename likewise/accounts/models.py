from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """A researcher. Participants have no accounts."""

    class Meta:
        verbose_name = "researcher"
