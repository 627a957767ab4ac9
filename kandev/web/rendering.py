from django.forms.renderers import TemplatesSetting

# The attributes of a box for an id, a path or a command, which a phone must not correct.
EXACT_TEXT = {"class": "code", "spellcheck": "false", "autocapitalize": "off", "autocomplete": "off"}


class FormRenderer(TemplatesSetting):
    """One template lays out every field: `{{ form.name.as_field_group }}`."""

    field_template_name = "forms/field.html"
