"""The tables of projects and people, the audit log, files and heartbeats."""

from projects.models.audit import AuditEntry
from projects.models.files import FilePart
from projects.models.heartbeats import Heartbeat
from projects.models.password_emails import PasswordEmail
from projects.models.people import PHONE, GroupRole, Membership, Project, Role, Token, User
from projects.models.second_factors import SecondFactor

__all__ = [
    "PHONE",
    "AuditEntry",
    "FilePart",
    "GroupRole",
    "Heartbeat",
    "Membership",
    "PasswordEmail",
    "Project",
    "Role",
    "SecondFactor",
    "Token",
    "User",
]
