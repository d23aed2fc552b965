"""What a server keeps from one run to the next, and what that lets it find."""
