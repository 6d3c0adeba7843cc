"""Coding agents: any shell command, and the real mini-swe-agent against a scripted server."""

import json
import shlex

import pytest
from harness import TOOLS, added_lines, gate
from models import BUG, KEY, NAMES, RIGHT, TWO, Raw, fix

MENDED = NAMES.replace(BUG, RIGHT)
MEND = f"printf %s {shlex.quote(MENDED)} > names.py"


def repair(project, command, *flags, **options):
    return project.repair("--engine", "agent", "--agent", command, *flags, **options)


def test_it_gets_the_task_three_ways_and_its_difference_is_minimised(names, sandboxed):
    checks = 'cmp - "$REGREEN_TASK" && grep -q "test_two fails" "$REGREEN_TASK" && test "$*" = names.py'
    litter = "mkdir .cache; touch .cache/a.py .aider.log notes.md tests/test_mine.py; echo x = 1 > repro.py; echo .a > .gitignore"
    result = repair(names, f"{checks} && {MEND}; {litter}; echo 'UNUSED = 1' >> names.py")
    assert result["patch"]["files"] == [{"file": "names.py", "text": MENDED}]
    assert (result["patch"]["engine"], result["stats"]["agent_runs"], result["stats"]["model_calls"]) == ("agent", 1, 0)


def test_it_reaches_its_login_and_the_network_and_cannot_write_to_the_project(server, sandboxed):
    project = server.project
    (project.home / ".helper").mkdir()
    (project.home / ".helper/token").write_text("mine")
    ask = f"import urllib.request as u; u.urlopen('{server.url}/v1/chat/completions', b'[]')"
    command = f"""
        echo damage >> {project.root}/pyproject.toml.bak; echo damage > {project.root}/../project/x; echo damage > ~/other
        grep -q mine ~/.helper/token && echo new > ~/.helper/token && test "$OPENAI_API_KEY" = {KEY} &&
        python -c "{ask}" && {MEND}
    """
    project.configure(f"agent = 'helper'\n[agents.helper]\ncommand = {json.dumps(command)}\nlogin = ['~/.helper']")
    assert project.repair("--engine", "agent")["patch"]["author"] == "helper" and len(server.asked) == 1
    assert (project.home / ".helper/token").read_text() == "new\n" and not (project.home / "other").exists()


def test_its_tree_lacks_secrets_and_the_projects_settings_for_agents(names):
    hidden = [".env", "ignored.py", "tls.key", ".aider.conf.yml", ".claude/settings.json"]
    names.write(
        {**dict.fromkeys(hidden, ""), ".gitignore": "ignored.py", "regreen.toml": "[env]\nCHOSEN = 'x'"}
    ).commit()
    absent = " && ".join(f"test ! -e {path}" for path in [*hidden, ".git/HEAD"])
    assert added_lines(repair(names, f'{absent} && test -z "$CHOSEN" && {MEND}')) == [RIGHT]


@pytest.mark.parametrize(
    "cheat",
    ["sed -i s/AL/A/ tests/test_names.py", f"{MEND}; rm tests/test_names.py", f"{MEND}; echo '#' > pyproject.toml"],
)
def test_a_change_to_the_tests_is_rejected(names, cheat):
    assert gate(repair(names, cheat, outcome="not_repaired"), "scope")["status"] == "failed"


def test_it_hears_why_its_last_attempt_failed(names):
    result = repair(names, f"if grep -q \"assert 'a' == 'AL'\"; then {MEND}; else sed -i s/upper/lower/ names.py; fi")
    assert result["stats"]["agent_runs"] == 2


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-agent", "was not found"),
        (
            'echo "bad key $OPENAI_API_KEY"; exit 3',
            "failed with status 3. Check that it runs in a terminal. It said: bad key [redacted]",
        ),
        ("true", "changed no source"),
        ("sleep 600 & sleep 600", "Raise --budget"),
    ],
)
def test_an_agent_that_gives_nothing_is_explained(server, command, words):
    assert words in repair(server.project, command, "--budget", "4", outcome="not_repaired")["message"]


def test_none_runs_where_it_could_write_to_the_project(names):
    names.configure(f"[agents.wide]\ncommand = 'true'\nlogin = ['{names.folder}']")
    assert "narrower `login`" in repair(names, "wide", outcome="not_repaired")["message"]
    names.env["REGREEN_SANDBOX"] = "copy"
    assert "Install bubblewrap" in repair(names, f"touch {names.root}/x", outcome="not_repaired")["message"]


def test_it_goes_only_after_the_model_has_failed_and_can_be_replayed(server, tmp_path):
    flags = ["--engine", "model,agent", "--model", "openai/m", "--no-spec"]
    assert server.script(fixer=fix()).project.repair(*flags, "--agent", MEND)["stats"]["agent_runs"] == 0
    live = server.script(fixer="No.").project.repair(*flags, "--agent", MEND, "--record", tmp_path / "tape")
    assert server.project.repair(*flags, "--agent", "false", "--replay", tmp_path / "tape")["patch"] == live["patch"]


def test_it_has_the_tests_the_gates_and_the_graph_as_commands(names, sandboxed):
    names.write({"tests/test_far.py": "import names\ndef test_digit():\n    assert names.badge('7') == '[7]'\n"})
    breaks_another = shlex.quote(MENDED.replace("split()", "split() if word.isalpha()"))
    command = f"""
        set -e; tool=./.regreen-agent
        $tool look-up badge | grep -q 'def badge'; $tool uses initials | grep -q 'names.py:7, in badge'
        $tool test && exit 9
        printf %s {breaks_another} > names.py; $tool gate | grep -qF "'[7]'"
        {MEND}; $tool test; $tool gate
    """
    result = repair(names, command)
    assert added_lines(result) == [RIGHT] and (result["stats"]["agent_runs"], result["rejected"]) == (1, [])


def stand_in(project, name, script, folder="bin"):
    program = project.home / folder / name
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    project.env["PATH"] = f"{program.parent}:{project.env['PATH']}"
    return program


def test_a_preset_finds_a_moved_login_and_certificates_and_bills_no_key_beside_a_plan(names):
    for path, text in {"moved/.credentials.json": '{"claudeAiOauth": {}}', "ca.pem": "trusted"}.items():
        (names.home / path).parent.mkdir(exist_ok=True)
        (names.home / path).write_text(text)
    names.env.update(CLAUDE_CONFIG_DIR=f"{names.home}/moved", NODE_EXTRA_CA_CERTS=f"{names.home}/ca.pem")
    names.env.update(ANTHROPIC_API_KEY=KEY)
    checks = 'grep -q trusted "$NODE_EXTRA_CA_CERTS" && touch "$CLAUDE_CONFIG_DIR/new" && test -z "$ANTHROPIC_API_KEY"'
    stand_in(names, "claude", f"{checks} && {MEND}")
    assert added_lines(repair(names, "claude")) == [RIGHT] and (names.home / "moved/new").exists()


def test_a_program_behind_a_version_managers_links_is_found(names):
    path, installation = names.env["PATH"], names.home / "versions/22"
    stand_in(names, "cli.sh", MEND, "versions/22/lib/node_modules/helper")
    (installation / "bin").mkdir()
    (installation / "bin/helper").symlink_to("../lib/node_modules/helper/cli.sh")
    (names.home / "shell").symlink_to(installation)
    names.env["PATH"] = f"{names.home}/shell/bin:{path}"
    assert added_lines(repair(names, "helper")) == [RIGHT]


def test_aider_reads_the_users_env_file_and_is_not_left_waiting_for_a_login(names):
    stand_in(names, "aider", f"grep -q KEY ~/.env && {MEND} || {{ echo no API keys were provided.; sleep 600; }}")
    assert "has no key" in repair(names, "aider", outcome="not_repaired")["message"]
    (names.home / ".env").write_text("SOME_KEY=1\n")
    assert added_lines(repair(names, "aider")) == [RIGHT]


def test_with_none_turned_on_those_of_this_machine_are_named_and_not_started(server):
    project = server.project
    manifest = project.home / ".ollama/models/manifests/ollama.example/library/some-coder/7b"
    manifest.parent.mkdir(parents=True)
    manifest.write_text('{"layers": [{"size": 1}]}')
    for name in ["claude", "opencode"]:
        stand_in(project, name, f"touch {project.home}/started")
    helpers = project.repair("--budget", "1", outcome="not_repaired")["helpers"]
    flags = ["--agent claude", "--agent 'opencode acp'", "--model ollama/some-coder:7b"]
    assert {f"regreen repair {it} {TWO}" for it in flags} <= {it["command"] for it in helpers}
    assert f"run: regreen repair --agent claude {TWO}" in project.text("repair", "--budget", "1").stdout
    assert not server.asked and not (project.home / "started").exists()
    assert server.failure()["helpers"] == []


def test_the_real_mini_swe_agent(server):
    def runs(command):
        call = {
            "id": "1",
            "type": "function",
            "function": {"name": "bash", "arguments": json.dumps({"command": command})},
        }
        message = {"role": "assistant", "content": "Next.", "tool_calls": [call]}
        return Raw(200, {"id": "1", "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]})

    server.script(agent=[runs(MEND), runs("python -m pytest -q"), runs("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")])
    project = server.project
    login = project.home / ".config/mini-swe-agent"
    login.mkdir(parents=True)
    (login / ".env").write_text("MSWEA_CONFIGURED=true\nMSWEA_MODEL_NAME=openai/m\nMSWEA_COST_TRACKING=ignore_errors\n")
    project.env.update(PATH=f"{project.env['PATH']}:{TOOLS}/agents/bin", LITELLM_LOCAL_MODEL_COST_MAP="True")
    assert added_lines(repair(project, "mini")) == [RIGHT]
    assert "test_two fails" in server.asked[0].text and "2 passed" in server.asked[-1].text
