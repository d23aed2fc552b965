from django.urls import path

from monitor.objects import api, views
from projects.api.base import routes

_PARTITIONS = "objects/<int:pk>/partitions"

project_pages = [
    path("objects/new/", views.add_tables, name="object-new"),
    path("objects/new/tables/", views.browse, name="object-browse"),
    path("objects/new/query/", views.edit, name="object-new-query"),
    path("objects/<int:pk>/", views.object_page, name="object"),
    path("objects/<int:pk>/scores/", views.scores, name="object-scores"),
    path("objects/<int:pk>/edit/", views.edit, name="object-edit"),
    path("objects/<int:pk>/sheets/", views.choose_sheets, name="object-sheets"),
    path("objects/<int:pk>/inspect/", views.inspect, name="object-inspect"),
    path("objects/<int:pk>/delete/", views.delete, name="object-delete"),
    path(f"{_PARTITIONS}/new/", views.edit_partition, name="partition-new"),
    path(f"{_PARTITIONS}/<int:partition_pk>/", views.edit_partition, name="partition-edit"),
    path(
        f"{_PARTITIONS}/<int:partition_pk>/delete/", views.delete_partition, name="partition-delete"
    ),
]
project_api = routes(objects=api.Objects, partitions=api.Partitions)
