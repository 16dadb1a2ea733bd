"""Loopback stand-ins: a model hub and an OpenAI-compatible server."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with suppress(ConnectionError):
            self.server.respond(self)

    do_POST = do_PATCH = do_GET

    def send(self, status, body=b"", **headers):
        if not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json"} | headers
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(respond):
    """Yields the address of a server that calls `respond(request)`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.respond = respond
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class ChatServer:
    """A reply is a text, an iterable of pieces, or (status, message). The last one repeats."""

    def __init__(self):
        self.replies = ["Hello"]
        self.models = [{"id": "only-model"}]
        self.endings = ["stop"]  # finish reasons, like the replies; with None, the stream just breaks off
        self.bodies = []
        self.promises_more = False  # so that the client sees a broken connection
        self.keys = []
        self.hung_up = threading.Event()

    def __call__(self, request):
        self.keys.append(request.headers["Authorization"])
        if request.path == "/v1/models":
            return request.send(200, {"data": self.models})
        self.bodies.append(json.loads(request.body))
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, tuple):
            return request.send(reply[0], {"error": {"message": reply[1]}}, **{"x-should-retry": "false"})
        request.send_response(200)
        request.send_header("Content-Type", "text/event-stream")
        if self.promises_more:
            request.send_header("Content-Length", "1000000")
        request.end_headers()

        def emit(**event):
            request.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

        try:
            for piece in [reply] if isinstance(reply, str) else reply:
                emit(choices=[{"index": 0, "delta": {"role": "assistant", "content": piece}}])
            if not (ending := self.endings.pop(0) if len(self.endings) > 1 else self.endings[0]):
                return None
            emit(choices=[{"index": 0, "delta": {}, "finish_reason": ending}])
            cached = {"cached_tokens": 30}
            emit(
                choices=[],
                usage={"prompt_tokens": 42, "completion_tokens": 7, "prompt_tokens_details": cached},
            )
        except ConnectionError:
            self.hung_up.set()
        return None
