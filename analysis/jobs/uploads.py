"""Files that are given as a job's parameters, which name them by their hash."""

import hashlib

from django import forms
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.jobs.files import read_file
from analysis.jobs.kinds import find_kind
from analysis.models import Job
from survey.models import Study
from work.files import write_file


def store_upload(study: Study, file: File) -> str:
    """It is loose until a job that names it is queued."""
    file.seek(0)
    content = file.read()
    place = _place(study.pk, digest := hashlib.sha256(content).hexdigest())
    if not (default_storage.exists(place) and default_storage.size(place) == len(content)):
        default_storage.delete(place)
        if (written := write_file(place, content)) != place:  # a twin request got there first
            default_storage.delete(written)
    return digest


def uploads_of(job: Job) -> dict[str, str]:
    """Each upload's place in storage, by its parameter."""
    return {
        name: _place(job.study_id, job.parameters[name])
        for name, field in find_kind(job.kind).form.base_fields.items()
        if isinstance(field, forms.FileField) and job.parameters.get(name)
    }


def upload_name(job: Job, parameter: str) -> str:
    return job.upload_names.get(parameter, "an uploaded file")  # releases 1.x kept no names


def uploaded_again(job: Job) -> dict[str, SimpleUploadedFile]:
    """The job's uploads, as parameters for another."""
    return {
        name: SimpleUploadedFile(upload_name(job, name), read_file(place))
        for name, place in uploads_of(job).items()
    }


def _place(study_id: int, digest: str) -> str:
    return f"uploads/{study_id}-{digest}"
