from django.urls import path

from projects.api.base import routes
from projects.people import api, project_views, user_views

_GROUP = {"to_group": True}

site_pages = [
    path("", project_views.home, name="home"),
    path("projects/new/", project_views.create, name="project-new"),
    path("contact/", user_views.contact, name="contact"),
    path("language/", user_views.switch_language, name="language"),
    path("tokens/", user_views.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", user_views.revoke_token, name="token-revoke"),
    path("users/", user_views.users, name="users"),
    path("users/<int:pk>/", user_views.edit_user, name="user-edit"),
    path("users/<int:pk>/password-link/", user_views.password_link, name="user-password-link"),
    path(
        "users/<int:pk>/remove-second-factor/",
        user_views.remove_second_factor,
        name="user-remove-second-factor",
    ),
    path("users/<int:pk>/disconnect/", user_views.disconnect, name="user-disconnect"),
]
project_pages = [
    path("settings/", project_views.settings, name="project-settings"),
    path("members/", project_views.members, name="members"),
    path("members/<int:pk>/role/", project_views.change_role, name="member-role"),
    path("members/<int:pk>/remove/", project_views.remove_role, name="member-remove"),
    path("members/groups/new/", project_views.add_group, name="group-new"),
    path("members/groups/<int:pk>/role/", project_views.change_role, _GROUP, name="group-role"),
    path("members/groups/<int:pk>/remove/", project_views.remove_role, _GROUP, name="group-remove"),
]
site_api = [
    path("me/", api.Me.as_view({"get": "retrieve", "patch": "partial_update"}), name="me"),
    path("me/password/", api.Me.as_view({"post": "password"}), name="me-password"),
    *routes(projects=api.Projects, tokens=api.Tokens, users=api.Users),
]
project_api = routes(members=api.Members, group_roles=api.GroupRoles)
