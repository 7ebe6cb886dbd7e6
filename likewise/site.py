"""What Django needs to know about the researchers' site before any model is loaded."""

from django.contrib.admin.apps import AdminConfig
from django.forms.renderers import TemplatesSetting


class SiteConfig(AdminConfig):
    default_site = "likewise.admin_site.ResearcherSite"


class FormRenderer(TemplatesSetting):
    form_template_name = "admin/forms/form.html"
    field_template_name = "admin/forms/field.html"
