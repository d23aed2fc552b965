from django.urls import path

from monitor.lineage import api, views
from projects.api.base import routes

project_pages = [
    path("objects/<int:pk>/lineage/", views.lineage, name="object-lineage"),
    path("objects/<int:pk>/lineage/read/", views.read_views, name="object-read-views"),
]
project_api = routes(objects=api.ObjectLineage, incidents=api.IncidentLineage)
