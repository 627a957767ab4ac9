from django.forms.renderers import TemplatesSetting


class FormRenderer(TemplatesSetting):
    """One template lays out every field: `{{ form.name.as_field_group }}`."""

    field_template_name = "forms/field.html"
