"""A scripted server on loopback that speaks each provider's protocol, and a bug that the search cannot mend."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "key-for-tests-0123456789"
PROVIDERS = ["openai", "responses", "anthropic", "gemini", "ollama"]

NAMES = '''\
def initials(name):
    """The first letter of each word."""
    return name[0].upper()


def badge(name):
    return f"[{initials(name)}]"
'''
NAMES_TESTS = """\
from names import initials


def test_one():
    assert initials("plato") == "P"


def test_two():
    assert initials("ada lovelace") == "AL"
"""
TWO = "tests/test_names.py::test_two"
BUG = "return name[0].upper()"
RIGHT = 'return "".join(word[0] for word in name.split()).upper()'
NARROW = 'return "".join(word[0] for word in name.split()[:2]).upper()'
"""It passes the tests, and forgets a third word."""


def replace(old, new, file="names.py"):
    return f"{file}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def fix(line=RIGHT):
    return replace(f"    {BUG}", f"    {line}")


def spec(*rows, imports="from names import initials"):
    """Each row is a tag, a name and its initials."""
    scenarios = (
        f"  @{tag}\n  Scenario: {name}\n    When I call `initials({name!r})`\n    Then it returns `{expected!r}`\n"
        for tag, name, expected in rows
    )
    head = f"Feature: Initials\n  Only the first word is read.\n  Background:\n    Given `{imports}`\n"
    return f"```gherkin\n{head}{''.join(scenarios)}```"


THREE = ("reproduces", "mary ann evans", "MAE")


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Events, and among them the seconds to wait."""

    events: list
    prefix: str = "data: "


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """Every string in the body."""

        def strings(value):
            if isinstance(value, str):
                return [value]
            inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
            return [text for item in inner for text in strings(item)]

        return "\n".join(strings(self.body))

    @property
    def role(self):
        signs = {"architect": "You find the root cause", "engineer": "You make a Gherkin", "fixer": "You repair"}
        signs.update(judge="You review a patch", sketcher="You keep a project's sketch", rebuild="You write one")
        signs.update(intent="You judge whether a change", answer="You judge what a piece")
        return next((role for role, sign in signs.items() if sign in self.text), "agent")

    @property
    def provider(self):
        signs = {"openai": "/completions", "anthropic": "/messages", "gemini": "Content?alt=sse", "ollama": "/chat"}
        signs.update(responses="/responses")
        return next(name for name, sign in signs.items() if self.path.endswith(sign))


HANG, DROP = object(), object()


def answer(provider, text, is_cut_off=False):
    if provider == "openai":
        choice = {"message": {"content": text, "refusal": None}, "finish_reason": "length" if is_cut_off else "stop"}
        return Raw(200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
    if provider == "responses":
        output = [{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": text}]}]
        status, usage = "incomplete" if is_cut_off else "completed", {"input_tokens": 100, "output_tokens": 10}
        return Raw(200, {"status": status, "error": None, "output": output, "usage": usage})
    if provider == "anthropic":
        content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
        usage = {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 10}
        return Raw(200, {"content": content, "stop_reason": "max_tokens" if is_cut_off else "end_turn", "usage": usage})
    if provider == "gemini":
        parts = [{"thought": True, "text": fix("return 0")}, {"text": text}]
        candidate = {"content": {"parts": parts}, "finishReason": "MAX_TOKENS" if is_cut_off else "STOP"}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 6}
        return Raw(200, {"candidates": [candidate], "usageMetadata": usage})
    ending = {"done": True, "done_reason": "length" if is_cut_off else "stop"}
    return Raw(200, {"message": {"content": text}, **ending, "prompt_eval_count": 100, "eval_count": 10})


def streamed(provider, text):
    """The same as `answer`, in pieces. The last event ends it."""
    whole, pieces = answer(provider, "").body, [text[at : at + 16] for at in range(0, len(text), 16)]
    if provider == "openai":
        end = {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": whole["usage"]}
        return Stream([*({"choices": [{"delta": {"content": it}}]} for it in pieces), end])
    if provider == "responses":
        start = {"type": "response.created", "response": {"status": "in_progress", "output": []}}
        end = {"type": "response.completed", "response": answer(provider, text).body}
        return Stream([start, *({"type": "response.output_text.delta", "delta": it} for it in pieces), end])
    if provider == "anthropic":
        start = {"type": "message_start", "message": {"content": [], "usage": {**whole["usage"], "output_tokens": 1}}}
        end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}}
        deltas = ({"type": "content_block_delta", "delta": {"type": "text_delta", "text": it}} for it in pieces)
        return Stream([start, *deltas, end])
    if provider == "gemini":
        return Stream([*({"candidates": [{"content": {"parts": [{"text": it}]}}]} for it in pieces), whole])
    return Stream([*({"message": {"content": it}, "done": False} for it in pieces), whole], prefix="")


class Server:
    """Each role's replies come in turn, and its last is repeated. One may be a function of the request."""

    def __init__(self, project):
        self.project, self.asked, self.replies = project, [], {}
        self._lock, self._closing = threading.Lock(), threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                raw = server._answer(Asked(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
                with suppress(OSError):
                    if isinstance(raw, Stream):
                        self.send_response(200)
                        self.send_header("content-type", "text/event-stream")
                        self.end_headers()
                        for event in raw.events:
                            if isinstance(event, float):
                                server._closing.wait(event)
                            else:
                                name = f"event: {event['type']}\n" if "type" in event else ""
                                self.wfile.write(f"{name}{raw.prefix}{json.dumps(event)}\n\n".encode())
                    elif isinstance(raw, Raw):
                        data = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
                        self.send_response(raw.status)
                        for pair in {
                            "content-type": "application/json",
                            "content-length": len(data),
                            **raw.headers,
                        }.items():
                            self.send_header(*pair)
                        self.end_headers()
                        self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        project.env.update(OPENAI_BASE_URL=f"{self.url}/v1", ANTHROPIC_BASE_URL=self.url, OLLAMA_HOST=self.url)
        project.env.update(
            GOOGLE_GEMINI_BASE_URL=self.url, OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=KEY, GEMINI_API_KEY=KEY
        )

    def script(self, **replies):
        self.replies = {role: list(it) if isinstance(it, list) else [it] for role, it in replies.items()}
        return self

    def of(self, role):
        return [asked for asked in self.asked if asked.role == role]

    def repair(self, *arguments, model="openai/m", **options):
        """With the model alone, and with a spec only if the script has an architect."""
        flags = ["--engine", "model", "--model", model] + ["--no-spec"] * ("architect" not in self.replies)
        return self.project.repair(*flags, *arguments, **options)

    def failure(self, *arguments, **options):
        return self.repair(*arguments, outcome="not_repaired", **options)

    def close(self):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _answer(self, asked):
        with self._lock:
            self.asked.append(asked)
            waiting = self.replies.get(asked.role, ["I do not know."])
            reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        reply = reply(asked) if callable(reply) else reply
        if reply is HANG:
            self._closing.wait()
        return streamed(asked.provider, reply) if isinstance(reply, str) else reply
