from importlib import import_module

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in


class ProjectsConfig(AppConfig):
    name = "projects"

    def ready(self) -> None:
        # Models are loaded by now.
        from projects.audit.audit import Secret, fields, note_sign_in, watch
        from projects.models import GroupRole, Membership, Project, Token, User

        import_module("projects.jobs.heartbeats")
        user_logged_in.connect(note_sign_in)
        details = fields(
            *"username email phone timezone language is_superuser is_active".split(),
            *("oidc_issuer", "oidc_subject"),
        )
        settings = fields("name", "timezone", "language", "row_contents_in_alerts", "calendar")
        watch(Project, "project", settings, lambda row: row)
        watch(Membership, "member", fields("role"))
        watch(GroupRole, "group role", fields("role"))
        watch(User, "user", lambda row: details(row) | {"password": Secret(row.password)})
        watch(
            Token,
            "token",
            lambda row: {
                "user": row.user.username,
                "expires_at": row.expires_at and row.expires_at.isoformat(),
                "gates_only": row.gates_only,
            },
            lambda row: row.user.service_of,
        )
