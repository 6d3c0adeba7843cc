"""A real Ollama on loopback, with a model so small that it mends only the plainest bug."""

import json
import os
import pty
import signal
import socket
import subprocess
import termios
from contextlib import suppress

import pytest
from harness import TOOLS, wait_until
from models import NAMES

pytestmark = pytest.mark.xdist_group("ollama")
OLLAMA = TOOLS / "ollama/bin/ollama"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    quiet = {"env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([OLLAMA, "serve"], start_new_session=True, **quiet) as process:
        try:
            wait_until(lambda: subprocess.run([OLLAMA, "list"], **quiet).returncode == 0, "Ollama")
            template = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
            (home / "Modelfile").write_text(f'FROM {TOOLS}/model\nTEMPLATE """{template}"""\n')
            subprocess.run([OLLAMA, "create", "small", "-f", home / "Modelfile"], check=True, timeout=300, **quiet)
            yield address
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def repair(project, host, provider, settings, *flags):
    project.env.update(OLLAMA_HOST=host, ANTHROPIC_BASE_URL=f"http://{host}")
    project.configure(f"candidates = 1\nrounds = 1\n[providers.{provider}]\nmax-output = 48\n{settings}")
    return project.json("repair", "--engine", "model", "--budget", "200", *flags)


@pytest.mark.parametrize("provider", ["ollama", "anthropic"])
def test_a_repairs_requests_go_through_it(names, host, provider, tmp_path):
    flags = ["--no-spec"] * (provider != "ollama")
    result = repair(names, host, provider, "", "--model", f"{provider}/small", "--record", tmp_path / "tape", *flags)
    roles = [attempt["role"] for attempt in result["attempts"]]
    assert set(roles) == ({"fixer"} if flags else {"fixer", "architect"}), json.dumps(result, indent=1)
    stats = result["stats"]
    assert stats["model_calls"] == len(roles) and stats["input_tokens"] > 200 and not stats["tokens_estimated"]
    assert 0 < stats["output_tokens"] <= 48 * len(roles)
    assert len(list((tmp_path / "tape").glob("*.reply.md"))) == len(roles)


@pytest.mark.parametrize("provider", ["ollama", "local"])
def test_it_completes_a_repair_and_its_reply_is_seen_to_arrive(project, host, provider):
    test = "from maths import square\n\n\ndef test_square():\n    assert square(3) == 9\n    assert square(5) == 25\n"
    code = 'def square(x):\n    """Returns x times x."""\n    raise NotImplementedError\n'
    project.write({"maths.py": code, "tests/test_maths.py": test})
    project.env.update(OLLAMA_HOST=host, TERM="xterm")
    address = f'url = "http://{host}/v1"' if provider == "local" else ""
    limits = "context = 2048\nmax-output = 120\nparallel = 1"
    project.configure(f"candidates = 32\nrounds = 2\nmax-calls = 64\n[providers.{provider}]\n{limits}\n{address}")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 200))
    flags = ["--engine", "model", "--model", f"{provider}/small", "--no-spec", "--json"]
    with project.start("repair", *flags, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
        result = json.load(process.stdout)
    os.close(ours)
    assert result["outcome"] == "repaired" and result["patch"]["author"] == f"{provider}/small", result["attempts"]
    assert b"tokens written" in shown and not result["stats"]["tokens_estimated"]


def test_it_names_a_missing_model_and_cuts_no_prompt_in_silence(names, host):
    assert "ollama pull" in repair(names, host, "ollama", "", "--model", "ollama/absent")["message"]
    names.write({"names.py": NAMES.replace("each word", "each word" + "\n    and so on" * 100)})
    assert (
        "too long" in repair(names, host, "ollama", "context = 256", "--model", "ollama/small", "--no-spec")["message"]
    )
