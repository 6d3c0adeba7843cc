"""Each provider's protocol and faults, against a scripted server."""

import signal
import socket
import threading
import time
from select import select
from socketserver import BaseRequestHandler, TCPServer

import pytest
from harness import BULK, CART, FIXED_CART, added_lines, wait_until
from models import DROP, HANG, KEY, PROVIDERS, RIGHT, Raw, Stream, answer, fix, replace, streamed


def error(status, headers=None, **fields):
    return Raw(status, {"error": fields}, headers or {})


NOW = {"retry-after-ms": "1"}
DAILY = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}, {"retryDelay": "0s"}]
REFUSAL = {"type": "message", "content": [{"type": "refusal", "refusal": "Not that"}]}
FINAL = [
    ("openai", error(401, message=f"Incorrect API key provided: {KEY}"), "refused the key", "OPENAI_API_KEY"),
    ("openai", error(429, type="insufficient_quota", message="Pay"), "quota", "Add credit"),
    ("openai", error(404, message="No such model"), "does not know the model `m`", "Check its name"),
    ("openai", Raw(200, {"choices": [{"message": {"content": None, "refusal": "Not that"}}]}), "refused", "Not that"),
    ("openai", answer("openai", None, is_cut_off=True), "before it wrote anything", "max-output"),
    ("openai", Raw(200, "<html>Sign in</html>"), "not in the provider's format", "address"),
    ("openai", Raw(307, "", {"location": "/elsewhere/chat/completions"}), "redirect", "address"),
    ("openai", error(429, {"retry-after": "3600"}, message="Slow down"), "asks to wait 3600s", "later"),
    ("openai", error(500, {"x-should-retry": "false"}, message="Never"), "HTTP 500: Never", "Check"),
    ("openai", error(402, code=402, message="Insufficient credits"), "quota", "Add credit"),
    ("openai", error(403, code=403, message="Your input was flagged"), "moderation", "another model"),
    ("responses", Raw(200, {"status": "completed", "output": [REFUSAL]}), "refused", "Not that"),
    ("anthropic", error(401, type="authentication_error"), "refused the key", "ANTHROPIC_API_KEY"),
    ("anthropic", error(429, details={"error_code": "enforced_spend_limit_reached"}), "quota", "Add credit"),
    ("anthropic", Raw(200, {"content": [], "stop_reason": "refusal"}), "refused", "no reason"),
    ("gemini", error(400, details=[{"reason": "API_KEY_INVALID"}]), "refused the key", "GEMINI_API_KEY"),
    ("gemini", error(429, details=DAILY), "quota", "Add credit"),
    ("gemini", Raw(200, {"promptFeedback": {"blockReason": "SAFETY"}}), "blocked the prompt", "SAFETY"),
    ("gemini", Raw(200, {"candidates": [{"finishReason": "RECITATION"}]}), "refused", "RECITATION"),
    ("ollama", Raw(404, {"error": "model 'm' not found"}), "does not know the model", "ollama pull"),
]
PASSING = [
    ("openai", error(429, NOW, type="rate_limit_exceeded")),
    ("openai", error(408, {"retry-after": "Thu, 01 Jan 2026 00:00:00 GMT"})),
    ("openai", DROP),
    ("openai", Raw(200, {"choices": [{"message": {"content": fix()[:20]}, "finish_reason": "error"}]})),
    (
        "responses",
        Stream([{"type": "response.failed", "response": {"error": {"code": "server_error"}, "status": "failed"}}]),
    ),
    ("anthropic", Stream([{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}])),
    *((provider, Stream(streamed(provider, fix("return 0")).events[:-1])) for provider in PROVIDERS),
    ("anthropic", error(529, {"retry-after": "0"}, type="overloaded_error")),
    ("gemini", error(429, details=[{"retryDelay": "0.01s"}])),
    ("ollama", Raw(503, {"error": "server busy"})),
]
TOO_LONG = [
    ("openai", error(400, code="context_length_exceeded", message="This model's maximum context length is 900 tokens")),
    ("openai", error(400, code=400, type="exceed_context_size_error", message="Too many", n_ctx=900)),
    ("openai", Raw(400, {"error": "However, the model is loaded with context length of only 900 tokens"})),
    ("anthropic", error(400, message="prompt is too long: 2000 tokens > 900 maximum")),
    ("gemini", error(400, message="The input token count (2000) exceeds the maximum number of tokens allowed (900).")),
    ("ollama", Raw(400, {"error": "the input length exceeds the context length"})),
]


@pytest.fixture(autouse=True)
def one_candidate(server):
    own = f'protocol = "responses"\nurl = "{server.url}/v1"\nkey-variable = "OPENAI_API_KEY"'
    server.project.configure(f"candidates = 1\n[providers.responses]\n{own}")


@pytest.mark.parametrize("respond", [streamed, answer])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_repair_goes_through_each_protocol(server, provider, respond):
    result = server.script(fixer=respond(provider, fix())).repair(model=f"{provider}/org/m:1")
    assert added_lines(result) == [RIGHT]
    assert (result["patch"]["engine"], result["patch"]["author"]) == ("model", f"{provider}/org/m:1")
    assert [result["stats"][name] for name in ["model_calls", "input_tokens", "output_tokens"]] == [1, 100, 10]
    (asked,) = server.asked
    path, header, fields = {
        "openai": (
            "/v1/chat/completions",
            "authorization",
            "max_completion_tokens messages model store stream stream_options temperature",
        ),
        "responses": ("/v1/responses", "authorization", "input instructions max_output_tokens model store stream"),
        "anthropic": ("/v1/messages", "x-api-key", "max_tokens messages model stream system"),
        "gemini": (
            "/v1beta/models/org%2Fm:1:streamGenerateContent?alt=sse",
            "x-goog-api-key",
            "contents generationConfig systemInstruction",
        ),
        "ollama": ("/api/chat", None, "messages model options shift stream think truncate"),
    }[provider]
    assert (asked.path, sorted(asked.body)) == (path, fields.split())
    assert [name for name, value in asked.headers.items() if KEY in value] == [header] * bool(header)
    assert ("anthropic-version" in asked.headers) == (provider == "anthropic")
    assert not asked.body.get("store") and not asked.body.get("think") and asked.body.get("stream", True)
    assert "temperature" not in asked.body.get("generationConfig", {})
    assert provider != "ollama" or (asked.body["truncate"] is False and asked.body["options"]["num_ctx"] > 4096)


@pytest.mark.parametrize(("provider", "fault", "cause", "remedy"), FINAL)
def test_a_final_fault_is_named_and_not_retried(server, provider, fault, cause, remedy):
    result = server.script(fixer=fault).failure(model=f"{provider}/m")
    assert cause in result["message"] and remedy in result["message"] and KEY not in str(result)
    assert len(server.asked) == result["stats"]["model_calls"] == 1


@pytest.mark.parametrize(("provider", "fault"), PASSING)
def test_a_passing_fault_is_retried(server, provider, fault):
    assert server.script(fixer=[fault, fix()]).repair(model=f"{provider}/m")["stats"]["model_calls"] == 2


def test_retries_wait_as_long_as_the_server_says_and_are_bounded(server):
    times = []

    def busy(_):
        times.append(time.monotonic())
        return error(503, {"retry-after": "1"}, message="Overloaded")

    assert "Overloaded" in server.script(fixer=busy).failure()["message"]
    assert len(times) == 3 and times[1] >= times[0] + 1


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_reply_that_is_cut_off_is_never_applied(server, provider):
    result = server.script(fixer=answer(provider, fix(), is_cut_off=True)).failure(model=f"{provider}/m")
    assert result["stats"]["candidates_tried"] == 0 and "cut off" in result["attempts"][0]["outcome"]


def test_a_refused_parameter_is_dropped_for_good(server):
    def picky(asked):
        refused = next(
            (name for name in ["temperature", "max_completion_tokens", "store", "stream"] if name in asked.body), None
        )
        return error(400, param=refused, message="Unsupported") if refused else fix("return 0")

    server.script(fixer=picky).failure()
    assert [sorted(asked.body) for asked in server.asked[4:]] == [["max_tokens", "messages", "model"]] * 3


@pytest.mark.parametrize(("provider", "fault"), TOO_LONG)
def test_a_prompt_that_is_too_long_is_cut_down(server, provider, fault):
    helpers = "".join(f"\n\ndef helper_number_{n}(first_argument, second_argument):\n    pass\n" for n in range(30))
    server.project.write({"names.py": server.project.read("names.py") + helpers})
    server.script(fixer=[fault, fix()]).repair(model=f"{provider}/m")
    long, short = (asked.text for asked in server.asked)
    assert "helper_number_1" in long and "helper_number_1" not in short and "def initials" in short
    assert "too long" in server.script(fixer=fault).failure(model=f"{provider}/m")["message"]


def test_a_model_that_answers_only_on_the_responses_api_is_asked_there(server):
    refusal = error(404, message="This model is only supported in v1/responses and not in v1/chat/completions.")
    server.script(fixer=lambda asked: fix() if asked.provider == "responses" else refusal).repair()
    assert [asked.provider for asked in server.asked] == ["openai", "responses"]


@pytest.mark.parametrize(
    ("provider", "usual", "variable", "header", "value"),
    [
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "authorization", "Bearer other-key"),
        ("gemini", "GEMINI_API_KEY", "GOOGLE_API_KEY", "x-goog-api-key", "other-key"),
        ("azure", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "api-key", "other-key"),
    ],
)
def test_other_keys_go_in_their_own_headers_and_reach_no_test(server, provider, usual, variable, header, value):
    project = server.project
    project.env.update({usual: "", variable: "other-key"})
    project.write({"tests/conftest.py": f"import os\nassert {variable!r} not in os.environ\n"})
    project.configure(f'[providers.azure]\nurl = "{server.url}/openai/v1"\nkey-variable = "AZURE_OPENAI_API_KEY"')
    server.script(fixer=fix()).repair(model=f"{provider}/m")
    assert {name: it for name, it in server.asked[0].headers.items() if "other-key" in it} == {header: value}


def test_a_second_request_begins_as_the_first_did_and_what_was_cached_is_reported(server):
    result = server.script(fixer=[fix("return 0"), fix()]).repair(model="anthropic/m")
    first, second = (asked.body["messages"] for asked in server.asked)
    assert second[0]["content"] == first[0]["content"][0]["text"]
    assert (
        first[-1]["content"][0]["cache_control"] == second[-1]["content"][0]["cache_control"] == {"type": "ephemeral"}
    )
    assert [result["stats"][name] for name in ["input_tokens", "cached_tokens", "round_trips"]] == [200, 120, 2]


def test_a_reply_may_take_longer_than_the_timeout_as_long_as_it_keeps_coming(server):
    server.project.configure("candidates = 1\n[providers.openai]\ntimeout = 2")
    events = [it for event in streamed("openai", fix()).events for it in (0.3, event)]
    assert events.count(0.3) > 7 and server.script(fixer=Stream(events)).repair()["stats"]["model_calls"] == 1


def test_a_socks_proxy_is_used(server):
    class Proxy(BaseRequestHandler):
        """Takes any name for the scripted server's."""

        def handle(self):
            self.request.recv(256)
            self.request.sendall(b"\x05\x00")
            names.append(self.request.recv(256)[5:-2])
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as onward:
                other = {self.request: onward, onward: self.request}
                while data := (ready := select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    names = []
    with TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        env = server.project.env
        for name in [it for it in env if it.lower().endswith("_proxy")]:
            del env[name]
        env.update(
            ALL_PROXY=f"socks5h://127.0.0.1:{proxy.server_address[1]}", OPENAI_BASE_URL="http://model.invalid/v1"
        )
        server.script(fixer=fix()).repair()
    assert names == [b"model.invalid"]


def test_a_server_that_is_down_or_silent(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server.project.env["OLLAMA_HOST"] = f"127.0.0.1:{closed.getsockname()[1]}"
        assert "could not be reached at http://127.0.0.1" in server.failure(model="ollama/m")["message"]
    assert "Raise --budget" in server.script(fixer=HANG).failure("--budget", "2")["message"]
    server.project.configure("candidates = 1\n[providers.openai]\ntimeout = 0.2")
    assert "Raise `timeout`" in server.failure()["message"]


@pytest.mark.parametrize(("limit", "calls"), [("max-calls = 5", 5), ("max-tokens = 1", 0)])
def test_retries_rounds_and_roles_draw_on_one_budget(server, limit, calls):
    server.project.configure(f"{limit}\nrounds = 9\ncandidates = 2")
    server.script(architect=[error(503, NOW), "No."], fixer=[error(503, NOW), fix("return 0")])
    result = server.failure()
    assert len(server.asked) == result["stats"]["model_calls"] == calls and limit.split()[0] in result["message"]


@pytest.mark.parametrize("fault", [HANG, error(401)])
def test_the_searchs_result_arrives_though_the_provider_fails(server, fault):
    cart = server.project.with_cart()
    cart.configure("search-first = 0.000001")
    result = server.script(architect=fault, fixer=fault).project.repair(BULK, "--model", "openai/m")
    assert result["patch"]["engine"] == "search" and result["patch"]["files"][0]["text"] == FIXED_CART


def test_an_interrupt_ends_a_request_at_once(server):
    process = server.script(architect=HANG, fixer=Stream([{"choices": []}, 600.0])).project.start(
        "repair", "--engine", "model", "--model", "openai/m"
    )
    wait_until(lambda: server.asked, "a request")
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=30) == 130


def test_each_role_has_its_own_model_and_a_provider_its_own_key(server):
    server.project.env["WORK_LOGIN"] = "another-key"
    server.project.configure(f"""
        model = "work/big"
        candidates = 1
        [roles]
        architect = "anthropic/wise"
        [providers.work]
        url = "{server.url}/own/v1"
        key-variable = "WORK_LOGIN"
    """)
    server.project.write({"cart.py": CART, "tests/conftest.py": "import os\nassert 'WORK_LOGIN' not in os.environ\n"})
    server.script(fixer=[replace("x", "y"), fix()]).project.repair("--engine", "model")
    assert {asked.body["model"] for asked in server.of("architect")} == {"wise"}
    assert {(it.path, it.headers["authorization"]) for it in server.of("fixer")} == {
        ("/own/v1/chat/completions", "Bearer another-key")
    }
    checks = server.project.json("doctor")["checks"]
    assert [check["detail"] for check in checks if check["name"] == "models"] == [
        f"anthropic/wise at {server.url} (architect)",
        f"work/big at {server.url} (engineer, fixer, judge)",
    ]


@pytest.mark.parametrize(
    ("settings", "flags", "words"),
    [
        ("", ["--model", "gpt"], "PROVIDER/NAME"),
        ("", ["--model", "acme/m"], "openai, anthropic"),
        ("", ["--engine", "model"], "Pass --model"),
        ("", ["--engine", "search,agent"], "Pass --agent"),
        ("", ["--more"], "Pass --model or --agent"),
        ("\nmodle = 'x'", [], "line 2: unknown field `modle`"),
        ("version = 2", [], "version is 2"),
        ("model = 'own/m'\n[providers.own]\nurl = 'localhost'", [], "begins with http://"),
        ("model = 'openai/m'\n[providers.openai]\nkey-variable = 'sk-abc'", [], "is no name of a variable"),
    ],
)
def test_a_wrong_choice_is_refused_with_the_remedy(names, settings, flags, words):
    names.configure(settings.encode())
    assert words in names.refusal(*flags)


def test_settings_as_windows_saves_them(server):
    server.project.configure(b'\xef\xbb\xbfmodel = "openai/m"\r\ncandidates = 1\r\n')
    server.script(fixer=fix()).project.repair("--engine", "model")
