"""Real VS Code, as code-server, in Chromium. `tests/run` packs the extension."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from harness import TOOLS, wait_until
from playwright.sync_api import expect, sync_playwright

VSIX = os.environ["REGREEN_VSIX"]
SERVER = [TOOLS / "editors/bin/node", TOOLS / "editors/share/code-server/out/node/entry.js"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "workbench.reduceMotion": "on",
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
}

expect.set_options(timeout=90_000)


class Editor:
    def __init__(self, project, settings=(), helpers=(), is_trusted=True):
        """`helpers` are folders of `tests/samples/extensions`."""
        self.project, data, extensions = project, project.folder / "data", project.folder / "extensions"
        (data / "User").mkdir(parents=True)
        (data / "User/settings.json").write_text(json.dumps({**SETTINGS, **dict(settings)}))
        for name in helpers:
            shutil.copytree(Path(__file__).parents[1] / "samples/extensions" / name, extensions / name)
        # VS Code takes its PATH from a login shell.
        (project.home / ".profile").write_text(f"export PATH='{project.env['PATH']}'\n")
        env = {**project.env, "EXTENSIONS_GALLERY": "{}"}
        command = [*SERVER, "--user-data-dir", data, "--extensions-dir", extensions]
        project.sh(*command, "--install-extension", VSIX, env=env)
        command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"]
        log = project.folder / "code-server.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command + ["--disable-workspace-trust"] * is_trusted,
                env=env,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.address = wait_until(lambda: re.search(r"listening on (http://\S+)", log.read_text()), "code-server")[1]
        self.playwright = sync_playwright().start()

    def start(self):
        browser = self.playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium", args=QUIET)
        self.page = browser.new_page(viewport={"width": 1440, "height": 860})
        self.page.set_default_timeout(90_000)
        self.page.goto(f"{self.address}?folder={self.project.root}")
        self.keys, self.find = self.page.keyboard, self.page.locator
        self.find(".explorer-folders-view .monaco-list-row").first.wait_for()
        self.evidence = self.page.frame_locator("iframe.webview").frame_locator("#active-frame")
        self.status = self.find("[id='regreen.regreen.status']")
        self.preview = self.find(".monaco-diff-editor")
        return self

    def pick(self, typed, row):
        self.keys.press("F1")
        self.find(".quick-input-box input").fill(typed)
        self.choose(row)

    def choose(self, row):
        self.find(".quick-input-list .monaco-list-row", has_text=row).first.click()

    def command(self, title):
        self.pick(f">{title}", title)

    def open(self, name, line):
        self.pick(f"{self.project.root / name}:{line}", re.compile(f"^{re.escape(Path(name).name)}"))
        expect(self.find(".editor-group-container.active .tab.active")).to_contain_text(Path(name).name)
        expect(self.find("[id='status.editor.selection']")).to_contain_text(f"Ln {line},")

    def quick_fix(self):
        """The first row of the menu. Just after its start, VS Code may find no action, so this asks again."""
        row = self.find(".action-widget .monaco-list-row.action.focused")
        for _ in range(10):
            self.keys.press("Control+.")
            with contextlib.suppress(AssertionError):
                expect(row).to_be_visible(timeout=9_000)
                break
        return row

    def peek_at_the_failure(self):
        """VS Code now and then opens the peek empty, so this opens it again."""
        peek = self.find(".zone-widget")
        for _ in range(5):
            self.find(".test-error-content-widget").click()
            with contextlib.suppress(AssertionError):
                expect(peek.locator(".monaco-list-row").first).to_be_visible(timeout=15_000)
                break
            peek.get_by_role("button", name="Close").first.click()
        return peek

    def text(self, name):
        return self.find(f".editor-instance > .monaco-editor[data-uri$='/{name}'] .view-lines").first

    def save(self, name, line=1):
        self.open(name, line)
        self.keys.press("Control+s")
        expect(self.find(".editor-group-container.active .tab.active.dirty")).to_have_count(0)
        return self.project.read(name)

    def toast(self, words):
        return self.find(".notification-toast", has_text=words)

    def shoot(self, name):
        """For a person to look at, if REGREEN_SHOTS names a folder."""
        if folder := os.environ.get("REGREEN_SHOTS"):
            self.page.wait_for_timeout(1000)
            self.page.screenshot(path=Path(folder) / f"{name}.png")

    def close(self):
        if self.process.poll() is None:
            self.playwright.stop()
            os.killpg(self.process.pid, signal.SIGTERM)
            self.process.wait(30)
