"""Projects, users, members, roles, invitations and API tokens."""
