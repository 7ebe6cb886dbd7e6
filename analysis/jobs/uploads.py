"""Files that are given as a job's parameters, which name them by their hash."""

import hashlib

from django import forms
from django.core.files import File
from django.core.files.storage import default_storage

from analysis.jobs.files import write_file
from analysis.kinds.registry import find_kind
from analysis.models import Job
from survey.models import Study


def store_upload(study: Study, file: File) -> str:
    file.seek(0)
    content = file.read()
    digest = hashlib.sha256(content).hexdigest()
    if not default_storage.exists(_place(study.pk, digest)):
        write_file(_place(study.pk, digest), content)
    return digest


def uploads_of(job: Job) -> dict[str, str]:
    """Each upload's place in storage, by its parameter."""
    return {
        name: _place(job.study_id, job.parameters[name])
        for name, field in find_kind(job.kind).form.base_fields.items()
        if isinstance(field, forms.FileField) and job.parameters.get(name)
    }


def _place(study_id: int, digest: str) -> str:
    return f"uploads/{study_id}-{digest}"
