from django.contrib.auth.views import LogoutView
from django.urls import path

from projects.sign_in import password_views, recovery, second_factor_views, sso_views

site_pages = [
    path("setup/<key>/", password_views.setup, name="setup"),
    path("sign-in/", password_views.SignIn.as_view(), name="login"),
    path("sign-in/code/", second_factor_views.ask_for_code, name="sign-in-code"),
    path("sign-out/", LogoutView.as_view(), name="logout"),
    path("password/forgotten/", password_views.forgot_password, name="forgot-password"),
    path("password/", password_views.ChangePassword.as_view(), name="change-password"),
    path("password/<uidb64>/<token>/", password_views.SetPassword.as_view(), name="set-password"),
    path("recover/<key>/", recovery.recover, name="recover"),
    path("sso/", sso_views.start, name="sso"),
    path("sso/callback/", sso_views.callback, name="sso-callback"),
    path("sso/connect/", sso_views.connect, name="sso-connect"),
    path("security/", second_factor_views.security, name="security"),
    path("security/second-factor/", second_factor_views.add, name="second-factor-new"),
    path("security/second-factor/remove/", second_factor_views.remove, name="second-factor-remove"),
    path("security/recovery-codes/", second_factor_views.renew_codes, name="recovery-codes"),
]
