from django.urls import include, path

from projects.api.base import routes
from projects.service_accounts import api, views

_ONE = "members/service-accounts/<slug:name>/"

project_pages = [
    path("members/service-accounts/", views.account_list, name="service-accounts"),
    path(_ONE, views.tokens, name="service-account"),
    path(f"{_ONE}role/", views.change_role, name="service-account-role"),
    path(f"{_ONE}delete/", views.delete, name="service-account-delete"),
    path(f"{_ONE}tokens/<int:token_id>/revoke/", views.revoke_token, name="service-token-revoke"),
]
project_api = [
    *routes(service_accounts=api.ServiceAccounts),
    path("service-accounts/<slug:name>/", include(routes(tokens=api.ServiceTokens))),
]
