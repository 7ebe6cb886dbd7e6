from django.db import models


class Sample(models.Model):
    """An analysis that the demo has launched once. If it is then deleted, it stays deleted."""

    name = models.CharField(max_length=100, unique=True)

    def __str__(self) -> str:
        return self.name
