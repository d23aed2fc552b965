"""oidc-provider-mock. A user's claim `forge` makes it spoil that user's ID tokens."""

import json
import os
import sys
from base64 import urlsafe_b64encode
from datetime import timedelta

import flask
import jinja2
import oidc_provider_mock
from authlib.jose import JsonWebKey, jwt
from oidc_provider_mock._storage import storage

os.environ["AUTHLIB_INSECURE_TRANSPORT"] = "1"
app = oidc_provider_mock.app(require_nonce=True, access_token_max_age=timedelta(days=365))
# Its own frame takes a style sheet from the internet.
frame = '<!doctype html><link rel="icon" href="data:,">{% block content %}{% endblock %}'
app.jinja_loader = jinja2.ChoiceLoader([jinja2.DictLoader({"_base.html": frame}), app.jinja_loader])


def signed(claims, how):
    own = storage.jwk.as_dict(is_private=True)
    header = {"alg": "RS256", "kid": own["kid"]}
    if how == "none":
        parts = [json.dumps(each).encode() for each in (header | {"alg": "none"}, claims)]
        return b".".join([*(urlsafe_b64encode(part).rstrip(b"=") for part in parts), b""])
    if how == "client secret":
        return jwt.encode(header | {"alg": "HS256"}, claims, "a secret")
    key = JsonWebKey.generate_key("RSA", 2048, is_private=True) if how == "another key" else own
    return jwt.encode(header, claims, key)


@app.after_request
def forge(response):
    if flask.request.path == "/oauth2/token" and response.status_code == 200:
        body = response.get_json()
        claims = dict(jwt.decode(body["id_token"], storage.jwk))
        if changes := claims.pop("forge", None):
            how = changes.pop("signature", None)
            claims = {key: value for key, value in (claims | changes).items() if value is not None}
            response.set_data(json.dumps(body | {"id_token": signed(claims, how).decode()}))
    return response


app.run("127.0.0.1", int(sys.argv[1]), debug=False, load_dotenv=False)
