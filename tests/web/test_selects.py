from django import forms

from tests.markup import squeezed


def test_options_and_their_groups_stay_text():
    class Picker(forms.Form):
        pick = forms.ChoiceField(choices=[("", "None"), ('<"g">', [('"><x', "<b>&"), (2, "Two")])], required=False)

    html = squeezed(str(Picker({"pick": "2"})["pick"]))

    assert '<optgroup label="&lt;&quot;g&quot;&gt;">' in html
    assert '<option value="&quot;&gt;&lt;x">&lt;b&gt;&amp;</option>' in html
    assert '<option value="2" selected>Two</option></optgroup>' in html
