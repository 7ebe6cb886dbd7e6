from django.db import models


class Worker(models.Model):
    """A heartbeat, so that the web process can tell whether jobs will run without a broker."""

    name = models.CharField(max_length=200, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
