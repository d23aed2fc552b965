from checks.base.fields import parameter
from checks.base.language import gettext_noop
from checks.engines.cloud.google import GoogleSettings
from checks.engines.cloud.settings import CloudSettings

_PROJECT = r"[a-z][a-z0-9-]*"


class _Place(CloudSettings):
    project_id: str = parameter("text", gettext_noop("Project ID"))
    dataset: str = parameter(
        "text",
        gettext_noop("Dataset"),
        gettext_noop("For tables that are named without one."),
        default="",
    )
    max_gb_billed: str = parameter(
        "text",
        gettext_noop("Most that a query may be billed for, in GB"),
        gettext_noop("BigQuery refuses a larger query, and charges nothing. 0 is no limit."),
        default="100",
    )


class BigQuerySettings(GoogleSettings, _Place):
    host_field = "project_id"
    path_fields = ("dataset",)
    harmless = frozenset({"dataset", "max_gb_billed", "other_projects"})
    example = "bigquery://project/dataset?max_gb_billed=100"
    patterns = {
        "project_id": _PROJECT,
        "dataset": r"\w+",
        "max_gb_billed": r"\d{1,9}(\.\d{1,3})?",
        "billing_project": _PROJECT,
        "other_projects": rf"{_PROJECT}(,{_PROJECT})*",
        "job_location": r"[\w-]+",
    }

    billing_project: str = ""
    # A login may reach many, and this machine's is not meant for all who use the source.
    other_projects: str = ""
    job_location: str = ""
