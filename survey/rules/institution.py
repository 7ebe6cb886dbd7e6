"""Who runs a study, as its first and last pages say."""

import re

from pydantic import Field, field_validator

from survey.rules.schema import Name, Schema

_PICTURE = re.compile(r"data:image/(png|jpeg|webp);base64,[A-Za-z0-9+/]+={0,2}")


class Institution(Schema):
    name: Name = Field(max_length=200)
    # The picture itself, so that it goes wherever the design does: into a file, copy or backup.
    logo: str = Field(default="", max_length=200_000)

    @field_validator("logo")
    @classmethod
    def _is_a_picture(cls, logo: str) -> str:
        if logo and not _PICTURE.fullmatch(logo):
            raise ValueError(
                "a logo is the picture itself, as in “data:image/png;base64,…”, and no file name "
                "or address. Leave it out, and upload it on the Design tab"
            )
        return logo
