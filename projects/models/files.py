from django.db import models


class FilePart(models.Model):
    """A piece of a file that `projects.storage` keeps."""

    name = models.CharField(max_length=200)
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint("name", "position", name="one_part_per_position")]
