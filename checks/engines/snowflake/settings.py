from checks.base.errors import SourceError
from checks.base.fields import parameter
from checks.base.language import _, gettext_noop
from checks.engines.cloud.settings import CloudSettings, check_endpoint
from checks.engines.settings import SecretText, ServerSettings

_USUAL = ServerSettings.model_fields


class SnowflakeSettings(CloudSettings):
    host_field = "account"
    path_fields = ("database", "default_schema")
    harmless = CloudSettings.harmless | {"default_schema", "warehouse", "role"}
    example = "snowflake://user:password@myorg-account/database/schema?warehouse=name"
    patterns = {"account": r"[\w-]+(\.[\w-]+)*", "database": r"(?s).+", "username": r"(?s).+"}

    account: str = parameter(
        "text", gettext_noop("Account"), gettext_noop("Its identifier, as in myorg-account.")
    )
    database: str = parameter("text", gettext_noop("Database"))
    default_schema: str = parameter(
        "text",
        gettext_noop("Schema"),
        gettext_noop("For tables that are named without one."),
        default="",
    )
    warehouse: str = parameter("text", gettext_noop("Warehouse"), default="")
    role: str = parameter(
        "text", gettext_noop("Role"), gettext_noop("Choose one that can only read."), default=""
    )
    username: str = parameter("username", gettext_noop("Username"))
    password: SecretText = _USUAL["password"]  # type: ignore[assignment]
    private_key: SecretText = parameter(
        "password",
        gettext_noop("Private key"),
        gettext_noop(
            "Paste the .p8 file. If it is encrypted, give its passphrase as the password."
        ),
        default="",
    )
    private_key_file: str = ""
    oauth_token: SecretText = parameter("password", gettext_noop("OAuth token"), default="")
    endpoint: str = ""

    def check(self) -> None:
        if not (self.password or self.private_key or self.private_key_file or self.oauth_token):
            raise SourceError(_("Give a password, a private key or an OAuth token."))
        check_endpoint(self.endpoint, has_own_login=not self.private_key_file)
