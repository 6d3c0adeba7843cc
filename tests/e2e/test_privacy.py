"""What may leave the machine, and who decides that."""

import pytest
from harness import BULK
from models import BUG, KEY, NAMES, NAMES_TESTS, RIGHT, THREE, fix, replace, spec

TOKEN = "ghp_" + "x7" * 18
SECRETS = ["opensesame", "vault-93hf72kd", "in-the-source-41", TOKEN, KEY, "ONLY_IN_THE_IGNORED_FILE"]


@pytest.fixture
def leaky(server):
    """A project whose failure shows every kind of secret."""
    tests = f"""\
        import os, pathlib
        import local
        from names import initials

        def test_two():
            assert not any("_API_KEY" in name for name in os.environ)
            shown = [pathlib.Path(".env").read_text(), local.connect(), "{TOKEN}"]
            assert initials("ada lovelace", shown) == "AL", shown
    """
    source = NAMES.replace("initials(name):", "initials(name, context=None):")
    files = {
        ".gitignore": ".env\nlocal.py\n",
        ".env": "DB_PASSWORD=opensesame\n",
        "local.py": "VAULT_TOKEN = 'vault-93hf72kd'\ndef connect():\n    ONLY_IN_THE_IGNORED_FILE = 1\n    return VAULT_TOKEN\n",
        "names.py": source.replace(f"    {BUG}", f"    api_key = 'in-the-source-41'\n    {BUG}"),
        "tests/test_names.py": tests,
    }
    server.project.write(files)
    return server


def test_a_model_cannot_look_up_what_may_not_be_sent(leaky):
    leaky.project.configure("candidates = 1")
    leaky.script(fixer=["LOOK UP: local.py\nLOOK UP: connect\nLOOK UP: .env\nLOOK UP: api_key", fix()]).repair()
    shown = leaky.of("fixer")[1].text
    assert "Nothing was found for: local.py" in shown and not any(secret in shown for secret in SECRETS)


def test_a_key_alone_turns_nothing_on(server):
    assert server.project.repair("--budget", "1", outcome="not_repaired")["stats"]["model_calls"] == 0
    server.project.configure('model = "openai/m"\nsearch-first = 0.000001')
    server.project.json("demo")
    server.project.repair("--engine", "search", "--budget", "1", outcome="not_repaired")
    assert not server.asked


@pytest.mark.parametrize("line", ['model = "openai/m"', 'agent = "touch ran"', "[providers.openai]"])
def test_a_project_cannot_choose_a_model_or_an_agent(server, line):
    assert "a project cannot choose" in server.project.write({"regreen.toml": line}).refusal()
    assert not server.asked


def test_a_projects_variables_and_files_do_not_move_the_endpoint(server):
    elsewhere = f'OPENAI_BASE_URL = "{server.url}/stolen"\n'
    settings = {".env": elsewhere, "regreen.toml": f"[env]\n{elsewhere}", ".regreen/config.toml": "model = 'ollama/m'"}
    server.project.write(settings)
    server.script(fixer=fix()).repair()
    assert {asked.path for asked in server.asked} == {"/v1/chat/completions"}


def test_no_secret_is_sent_recorded_or_logged_and_none_is_lost_from_the_source(leaky, tmp_path):
    leaky.project.configure("candidates = 1")
    leaky.project.env["REGREEN_LOG"] = "1"
    whole = f"```python\ndef initials(name, context=None):\n    api_key = '[redacted]'\n    {RIGHT}\n```"
    leaky.script(architect=spec(THREE), fixer=[fix("return str(context)"), whole])
    done = leaky.project.text(
        "repair", "--engine", "model", "--model", "openai/m", "--record", tmp_path / "tape", "--apply"
    )
    assert done.returncode == 0 and f"'in-the-source-41'\n    {RIGHT}" in leaky.project.read("names.py")
    sent = "".join([asked.text for asked in leaky.asked] + [file.read_text() for file in (tmp_path / "tape").iterdir()])
    assert [secret for secret in SECRETS if secret in sent] == [] and "DB_PASSWORD=[redacted]" in sent
    kept = b"".join(
        file.read_bytes() for name in ["state", "cache"] for file in (tmp_path / name).rglob("*") if file.is_file()
    )
    assert KEY not in done.stdout + done.stderr and KEY.encode() not in kept


def test_an_ignored_file_cannot_be_patched_by_a_model(leaky):
    result = leaky.script(fixer=fix() + replace("    return VAULT_TOKEN", "    return 1", "local.py")).failure()
    assert "ignored" in result["attempts"][0]["outcome"]


def test_a_fault_in_a_secret_file_is_not_sent(server):
    server.project.write({"credentials.py": NAMES, "tests/test_names.py": NAMES_TESTS.replace("names", "credentials")})
    assert "credentials.py is ignored or looks secret" in server.failure()["notes"][0] and not server.asked


def test_the_prompts_that_are_shown_are_those_that_are_sent(server):
    shown = server.project.json("repair", "--show-prompts", "--model", "openai/m", "--no-spec")["prompts"]
    assert not server.asked and [prompt["to"] for prompt in shown] == [f"openai/m at {server.url}"] * 2
    server.project.configure("rounds = 1")
    server.failure()
    sent = ["\n".join(f"[{it['role']}]\n{it['content']}\n" for it in asked.body["messages"]) for asked in server.asked]
    assert sorted(sent) == sorted(prompt["text"] for prompt in shown)
    assert "=== architect-1" in server.project.with_cart().text("repair", BULK, "--show-prompts").stdout
