import json
import socket
import threading
from contextlib import ExitStack
from itertools import product

import httpx
import openai
import pytest
import uvicorn
from httpx_sse import connect_sse

from question_answering.api.server import create_app
from question_answering.errors import ModelError
from question_answering.history.keys import api_key
from tests.service.helpers import SLOW, chatty, until


@pytest.fixture
def serve(new_runner):
    """A real server on loopback: (its client, its runner)."""
    with ExitStack() as stack:

        def serve(llm=None, **settings):
            runner = new_runner(llm, personal="api_key" not in settings, **settings)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(create_app(runner), log_config=None))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            key = {"Authorization": f"Bearer {api_key(runner.settings)}"}
            return stack.enter_context(httpx.Client(base_url=address, headers=key, timeout=30)), runner

        yield serve


def official(client):
    key = client.headers["Authorization"].removeprefix("Bearer ")
    return openai.OpenAI(base_url=str(client.base_url.join("/v1")), api_key=key, max_retries=0)


def user(text):
    return [{"role": "user", "content": text}]


def test_a_conversation_from_first_question_to_deletion(serve):
    client, _ = serve()
    first = client.post("/ask", json={"question": "Translate 똠얌꿍 🏋️"}).json()
    assert "똠얌꿍 🏋️" in first["output"]
    chat = f"/conversations/{first['conversation_id']}"
    body = {"question": "Hello there", "conversation_id": first["conversation_id"]}
    with connect_sse(client, "POST", "/ask", json=body) as stream:
        events = [(event.event, event.json()) for event in stream.iter_sse()]
    assert (events[0][0], events[-1][0]) == ("accepted", "finished")
    written = "".join(data["text"] for kind, data in events if kind == "answer_text")
    assert [turn["result"]["output"] for turn in client.get(chat).json()["turns"]] == [
        first["output"],
        written,
    ]

    assert client.patch(chat, json={"title": "Soup"}).json()["title"] == "Soup"
    assert client.get(f"{chat}/export?format=md").text.startswith("# Soup")
    assert (
        client.post("/conversations/import", content=client.get(f"{chat}/export").content).status_code == 201
    )
    assert client.delete(chat).status_code == 204
    assert client.get(chat).status_code == 404
    assert [found["title"] for found in client.get("/conversations?search=똠얌").json()] == ["Soup"]


def test_generate_saves_nothing(serve):
    client, _ = serve()
    assert client.post("/generate/", json={"prompt": "Hello"}).json() == {"generated_text": "You said: Hello"}
    assert client.get("/conversations").json() == []


def test_the_official_openai_client(serve):
    llm = chatty()
    llm.script["chat"] = lambda request: " ".join(request.turns)
    api = official(serve(llm)[0])
    assert {"question-answering", "plan-and-solve"} <= {model.id for model in api.models.list()}
    messages = [
        {"role": "system", "content": "Be brief."},
        *user("Hello, I am Mina"),
        {"role": "assistant", "content": "Hello."},
        *user([{"type": "text", "text": "Translate 뷁 🏋️ <img src=x>"}]),
    ]
    whole = api.chat.completions.create(model="plan-and-solve", messages=messages)
    *chunks, last = api.chat.completions.create(
        model="plan-and-solve", messages=messages, stream=True, stream_options={"include_usage": True}
    )
    text = whole.choices[0].message.content
    assert "뷁 🏋️" in text and "<img" not in text
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text
    assert chunks[-1].choices[0].finish_reason == "stop" and last.usage == whole.usage
    assert whole.usage.completion_tokens > 0
    assert "Mina" in text and "Be brief." in text
    for bad in (messages[:3], user([{"type": "image_url", "image_url": {"url": "x"}}]), user("")):
        with pytest.raises(openai.BadRequestError):
            api.chat.completions.create(model="any", messages=bad)


@pytest.mark.parametrize("stream", [False, True])
def test_a_dead_model_is_an_error_for_the_openai_client(serve, stream):
    def dead(request):
        raise ModelError("The model server is down.")

    llm = chatty()
    llm.script["chat"] = dead
    with pytest.raises(openai.APIError, match="model server is down"):
        list(
            official(serve(llm)[0]).chat.completions.create(
                model="any", messages=user("Hello"), stream=stream
            )
        )


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/ask", {"question": SLOW}),
        ("/ask", {"question": SLOW, "stream": True}),
        ("/generate/", {"prompt": SLOW}),
        ("/v1/chat/completions", {"messages": user(SLOW), "stream": True}),
    ],
)
def test_a_client_that_hangs_up_frees_the_model(serve, path, body):
    llm = chatty()
    client, runner = serve(llm)
    content = json.dumps(body)
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as caller:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
        head += f"\r\nAuthorization: {client.headers['Authorization']}"
        caller.sendall(f"{head}\r\nContent-Length: {len(content)}\r\n\r\n{content}".encode())
        until(lambda: llm.prompts("chat"))
    until(llm.requests[-1].interrupted)
    assert runner.line.drain(30)


def test_waiting_clients_hear_their_place_and_a_full_queue_answers_429(serve):
    client, runner = serve(max_queue=1)
    runner.ask("other", SLOW)
    with connect_sse(client, "POST", "/ask", json={"question": "Hello"}) as stream:
        events = stream.iter_sse()
        place = next(event.json() for event in events if event.event == "waiting")
        assert place["number"] == 1 and place["seconds"] > 0
        full = client.post("/generate/", json={"prompt": "Hello"})
        assert (full.status_code, full.headers["retry-after"]) == (429, "10")
        with pytest.raises(openai.RateLimitError, match="queue is full"):
            official(client).chat.completions.create(model="any", messages=user("Hello"), stream=True)


@pytest.mark.parametrize("settings", [{}, {"api_key": "heron"}])
def test_every_route_but_health_needs_the_key(serve, settings):
    client, _ = serve(**settings)
    del client.headers["Authorization"]
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method, headers in product(methods, [{}, {"Authorization": b"Bearer h\xe9ron"}]):
            reply = client.request(method, path, headers=headers)
            assert reply.status_code == (200 if path == "/health" else 401), path


def test_users_of_one_key_are_kept_apart_and_each_has_a_rate(serve):
    client, _ = serve(api_key="heron", questions_per_minute=1)
    mina, joon = ({"X-User": name} for name in ("mina", "joon"))
    chat = client.post("/ask", json={"question": "Hello"}, headers=mina).json()["conversation_id"]
    file = client.post("/files?name=notes.txt", content=b"Herons wade. " * 200_000, headers=mina).json()
    assert client.get("/files", headers=mina).json() == [file]
    for other in (joon, {}):
        assert client.get(f"/conversations/{chat}", headers=other).status_code == 404
        assert client.delete(f"/files/{file['id']}", headers=other).status_code == 404
    asking = [mina, joon, {}, {}]
    statuses = [
        client.post("/generate/", json={"prompt": "Hello"}, headers=who).status_code for who in asking
    ]
    assert statuses == [429, 200, 200, 200]


def test_bad_requests_are_explained(serve):
    client, _ = serve()
    for body, status, message in [
        ('{"question": ""}', 400, "empty"),
        ('{"question": "Hello", "tools": ["bing"]}', 400, "Choose from"),
        ('{"question": "Hello", "conversation_id": "\\u0000"}', 404, "no such conversation"),
        ('{"question": "Hello", "documents": "/"}', 422, "documents"),
        ('{"question": "Hello", "recent_turns": 1001}', 400, "at most"),
        ('{"question": "Hello", "instructions": "\\ud83d"}', 200, "answered"),
        ('{"question": 1}', 422, "question"),
        ("{", 422, "JSON"),
        (json.dumps({"question": "x" * 3_000_000}), 413, "Too Large"),
    ]:
        reply = client.post("/ask", content=body, headers={"Content-Type": "application/json"})
        assert (reply.status_code, message in reply.text) == (status, True), reply.text
    assert "Content-Type" in client.post("/ask", data={"question": "Hello"}).json()["detail"]
    assert client.post("/files?name=a.pdf", content=b"%PDF-1.4 damaged").status_code == 400


def test_the_docs_page_names_no_other_host(serve):
    client, _ = serve()
    page = client.get("/docs").text
    assert "swagger-ui-bundle.js" in page and "://" not in page
