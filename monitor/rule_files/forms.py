import zlib
from base64 import b64decode, b64encode
from typing import Any, cast

from django import forms
from django.utils.html import escape
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.base.errors import InputError
from checks.importers.dbt.project import DbtFile
from checks.importers.reader import MAX_MANIFEST_BYTES, is_manifest, text_of_file
from monitor.rule_files.reading import read_for
from monitor.rules.forms.fields import source_choices
from projects.models import Project
from projects.web.forms import code_input, set_choices


class RuleFileForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("A rule file, or another tool's checks"),
        required=False,
        help_text=gettext_lazy(
            "A dbt manifest, SodaCL, a Great Expectations suite, an ODCS contract or a Dataplex "
            "spec."
        ),
    )
    # A manifest that was uploaded, which is too long for the box.
    kept = forms.CharField(required=False, widget=forms.HiddenInput)
    content = forms.CharField(
        label=gettext_lazy("Or its text"), required=False, strip=False, widget=code_input(rows=12)
    )
    source = forms.ChoiceField(
        label=gettext_lazy("Source for another tool's checks"), required=False
    )
    table = forms.CharField(
        label=gettext_lazy("Table"),
        required=False,
        widget=code_input(placeholder="sales.orders"),
        help_text=gettext_lazy("For a suite or a Dataplex spec that names none."),
    )
    prune = forms.BooleanField(
        label=gettext_lazy("Delete its objects' rules that it does not name"), required=False
    )
    skip_missing_uploads = forms.BooleanField(
        label=gettext_lazy("Leave out what needs a missing upload"), required=False
    )

    def __init__(self, data: Any, files: Any, project: Project) -> None:
        super().__init__(None if data is None else data.copy(), files)
        self._project = project
        set_choices(self, "source", source_choices(project))

    def clean(self) -> None:
        """An uploaded file's text goes into the box, as a browser does not send a file twice."""
        if self.errors:
            return
        entered, name = self.cleaned_data, _("text")
        data, content = cast("dict[str, str]", self.data), entered["content"].encode()
        about = {key: entered[key] or None for key in ("table", "source")}
        data["kept"] = ""
        try:
            if upload := entered["file"]:
                name, content = upload.name, upload.read()
                data["content"] = "" if is_manifest(content) else text_of_file(content, name)
            elif entered["kept"] and not content.strip():
                content, data["kept"] = _unpacked(entered["kept"]), entered["kept"]
            self.rules, self.notes = read_for(
                self._project,
                content,
                name,
                skip_missing_uploads=entered["skip_missing_uploads"],
                **about,
            )
        except InputError as error:
            raise forms.ValidationError(str(error).splitlines()) from None
        if isinstance(self.rules, DbtFile) and not data.get("content", "").strip():
            data["kept"] = data["kept"] or _packed(self.rules.manifest.as_json())
            self.fields["file"].help_text = _(
                "The plan is for the manifest of {project} that you uploaded."
            ).format(project=escape(self.rules.manifest.project))


def _packed(text: str) -> str:
    return b64encode(zlib.compress(text.encode())).decode()


def _unpacked(kept: str) -> bytes:
    try:
        return zlib.decompressobj().decompress(b64decode(kept), MAX_MANIFEST_BYTES + 1)
    except (ValueError, zlib.error):
        raise InputError(_("Upload the file again.")) from None
