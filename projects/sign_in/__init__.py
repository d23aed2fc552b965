"""Signing in: passwords, second factors, single sign-on, and the way back in."""
