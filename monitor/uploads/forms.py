from django import forms
from django.utils.translation import gettext_lazy


class UploadForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("File"),
        widget=forms.FileInput({"hx-preserve": True}),
        help_text=gettext_lazy("CSV, TSV, Parquet, JSON Lines or xlsx, up to 200 MB."),
    )
    replace = forms.BooleanField(
        label=gettext_lazy("Replace a file of the same name"), required=False
    )
