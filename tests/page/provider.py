"""An OpenID provider on loopback, with a sign-in form, signed tokens and a check of the client's secret."""

import json
import secrets
import threading
import time
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT, SECRET = "assistant", "only-for-tests"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, path = self.server.url, urlsplit(self.path).path
        if path == "/authorize":
            form = '<form method="post"><input name="user"><button name="allow" value="1">Allow</button><button>Deny'
            self.reply(form, kind="text/html")
        elif path == "/keys":
            self.reply(json.dumps({"keys": [self.server.key.as_dict(private=False)]}))
        else:
            paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
            self.reply(json.dumps({"issuer": url} | {name: url + path for name, path in paths.items()}))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path.startswith("/authorize"):
            asked, code = dict(parse_qsl(urlsplit(self.path).query)), secrets.token_hex()
            self.server.grants[code] = {"sub": form.get("user"), "nonce": asked["nonce"]}
            outcome = {"code": code} if "allow" in form else {"error": "access_denied"}
            back = f"{asked['redirect_uri']}?{urlencode(outcome | {'state': asked['state']})}"
            self.reply("", 302, Location=back)
        elif self.headers["Authorization"] == "Basic " + b64encode(f"{CLIENT}:{SECRET}".encode()).decode():
            now, key = int(time.time()), self.server.key
            claims = {"iss": self.server.url, "aud": CLIENT, "iat": now, "exp": now + 600}
            token = jwt.encode(
                {"alg": "RS256", "kid": key.kid}, claims | self.server.grants.pop(form["code"]), key
            )
            self.reply(json.dumps({"access_token": "unused", "token_type": "Bearer", "id_token": token}))
        else:
            self.reply('{"error": "invalid_client"}', 401)

    def reply(self, body, status=200, kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


@contextmanager
def providing():
    """Yields the provider's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.grants = f"http://127.0.0.1:{server.server_port}", {}
        server.key = RSAKey.generate_key(2048, auto_kid=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()
