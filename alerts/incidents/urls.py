from django.urls import path, re_path

from alerts.incidents import api, views
from projects.api.base import routes

site_pages = [
    path("ack/<key>/", views.acknowledge_by_link, name="ack-link"),
    re_path(r"^m/(?P<code>[0-9a-z]{1,12})$", views.follow_short_link, name="short-link"),
]
project_pages = [
    path("incidents/", views.inbox, name="incidents"),
    path("incidents/ack/", views.acknowledge, name="incidents-ack"),
    path("incidents/assign/", views.assign, name="incidents-assign"),
    path("incidents/<int:pk>/", views.incident_page, name="incident"),
    path("incidents/<int:pk>/end-ack/", views.end_ack, name="incident-end-ack"),
    path("incidents/<int:pk>/check/", views.check_now, name="incident-check"),
    path("incidents/<int:pk>/comment/", views.comment, name="incident-comment"),
    path("incidents/<int:pk>/dismiss/", views.dismiss, name="incident-dismiss"),
    path("incidents/<int:pk>/dismiss/<int:failure>/", views.dismiss, name="failure-dismiss"),
]
project_api = routes(incidents=api.Incidents)
