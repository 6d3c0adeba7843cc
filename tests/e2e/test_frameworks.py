"""Applications in their frameworks, with no settings and no history to undo."""

import os
import socket
import subprocess
import tempfile

import pytest
from harness import TOOLS, added_lines, python
from toolchains import CRATE, GO_MOD, equip, package

WEB = ("--python", python("web"))
SQLITE = '{"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite3"}'
DJANGO = {
    "manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\n"
    'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")\nexecute_from_command_line(sys.argv)\n',
    "settings.py": f'SECRET_KEY = "sample"\nINSTALLED_APPS = ["shop"]\nDATABASES = {{"default": {SQLITE}}}\n',
    "shop/__init__.py": "",
    "shop/models.py": "from django.db import models\n\nclass Item(models.Model):\n    stock = models.IntegerField()\n\n"
    "def low(limit):\n    return Item.objects.filter(stock__lt=limit)\n",
    "shop/tests.py": """
        from django.test import TestCase
        from shop.models import Item, low

        class ItemTest(TestCase):
            def test_low(self):
                Item.objects.bulk_create(Item(stock=it) for it in (0, 3, 4, 5))
                self.assertEqual([it.stock for it in low(3)], [0, 3])
                self.assertEqual([it.stock for it in low(0)], [0])
        """,
}


def best(project, *arguments):
    """The first patch of a run that had a warm worker."""
    answer = project.offer(*arguments)
    assert not [note for note in answer["notes"] if "fresh process" in note or "cold" in note]
    return " ".join(added_lines(answer))


def test_djangos_own_command_is_the_suite_though_pytest_is_installed(project):
    assert "stock__lte=limit" in best(project.write(DJANGO), *WEB)
    assert "manage.py test" in project.json("repair", *WEB)["runner"]


def test_a_react_component_is_mended_inside_its_markup(project):
    component = "export function Basket({ count }) {\n  return <div>{count > 1 && <b>Pay</b>}</div>\n}\n"
    tests = "import { expect, test } from 'vitest'\nimport { render, screen } from '@testing-library/react'\n"
    tests += "import { Basket } from './Basket.jsx'\n"
    for count, shown in enumerate([0, 1, 1]):
        tests += f"test('{count}', () => {{ render(<Basket count={{{count}}} />); expect(screen.queryAllByText('Pay').length).toBe({shown}) }})\n"
    files = {
        "package.json": package("vitest", '"type": "module", '),
        "vitest.config.js": "export default { test: { environment: 'jsdom', globals: true } }\n",
        "Basket.jsx": component,
        "Basket.test.jsx": tests,
    }
    line = best(equip(project, files, ["react", "react-dom", "jsdom", "@testing-library"]))
    assert "count >= 1" in line or "count > 0" in line


def test_an_express_handler_is_mended_and_not_the_constant_beside_it(sandboxed):
    app = """
    const MOST = 10
    module.exports = function createApp() {
      const app = require('express')()
      app.get('/:count', (request, response) => {
        response.sendStatus(Number(request.params.count) >= MOST ? 400 : 200)
      })
      return app
    }
    """
    tests = "const request = require('supertest')\nconst app = require('./app')()\n"
    for count, status in [(9, 200), (10, 200), (11, 400)]:
        tests += f"test('{count}', () => request(app).get('/{count}').expect({status}))\n"
    files = {"package.json": package("jest"), "app.js": app, "app.test.js": tests}
    assert "> MOST" in best(equip(sandboxed, files, ["express", "supertest"]))


def test_a_go_handler_behind_a_test_server(sandboxed):
    code = """
    package shop

    import "net/http"

    func Routes() http.Handler {
        mux := http.NewServeMux()
        mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
            if len(r.URL.Path) >= 3 {
                w.WriteHeader(400)
            }
        })
        return mux
    }
    """
    tests = """
    package shop

    import ("net/http"; "net/http/httptest"; "testing")

    var routes = Routes()

    func TestPaths(t *testing.T) {
        server := httptest.NewServer(routes)
        defer server.Close()
        for path, want := range map[string]int{"/a": 200, "/ab": 200, "/abc": 400} {
            if got, err := http.Get(server.URL + path); err != nil || got.StatusCode != want { t.Error(path, err) }
        }
    }
    """
    line = best(equip(sandboxed, {"go.mod": GO_MOD, "routes.go": code, "routes_test.go": tests}))
    assert "> 3" in line or ">= 4" in line


def test_an_async_function_of_rust(project):
    code = """
    pub async fn is_bulk(count: u32) -> bool {
        count > 10
    }

    #[test]
    fn bulk() {
        use std::task::{Context, Poll, Waker};
        let of = |count| std::future::Future::poll(std::pin::pin!(is_bulk(count)), &mut Context::from_waker(Waker::noop()));
        assert_eq!([of(9), of(10), of(11)], [false, true, true].map(Poll::Ready));
    }
    """
    assert best(equip(project, {"Cargo.toml": CRATE, "src/lib.rs": code})) == "count >= 10"


@pytest.fixture
def postgres():
    """The user's own server: its port, and a way to ask its database `shop`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def run(program, *arguments):
        as_a_user = ["unshare", "--user"] if os.getuid() == 0 else []
        command = [*as_a_user, TOOLS / "web/bin" / program, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout.strip()

    def ask(query, database="shop"):
        return run("psql", "-h", "localhost", "-p", str(port), "-U", "ann", "-d", database, "-tAc", query)

    with tempfile.TemporaryDirectory() as folder:
        run("initdb", "-D", folder, "-U", "ann", "-A", "trust", "--no-sync")
        run("pg_ctl", "-D", folder, "-l", f"{folder}/log", "-w", "-o", f"-p {port} -k {folder}", "start")
        try:
            ask("CREATE DATABASE shop", "postgres")
            yield port, ask
        finally:
            run("pg_ctl", "-D", folder, "-m", "immediate", "stop")


def test_candidates_get_a_copy_of_postgresql_and_never_touch_the_users_rows(project, postgres):
    port, ask = postgres
    ask("CREATE TABLE stock (n int); INSERT INTO stock VALUES (1), (3), (5)")
    code = f"""
    import psycopg

    def low(limit):
        with psycopg.connect("postgresql://ann@localhost:{port}/shop", autocommit=True) as db:
            db.execute("DELETE FROM stock WHERE n = 5")
            return [n for (n,) in db.execute("SELECT n FROM stock ORDER BY n") if n < limit]
    """
    test = "from stock import low\n\ndef test_low():\n    assert low(3) == [1, 3]\n    assert low(1) == [1]\n    assert low(2) == [1]\n"
    project.write({"pyproject.toml": "", "stock.py": code, "test_stock.py": test})
    project.env["PATH"] += f":{TOOLS}/web/bin"
    answer = project.offer(*WEB)
    assert "n <= limit" in answer["patch"]["diff"] and "private copy" in str(answer["notes"])
    assert ask("SELECT count(*) FROM stock") == "3"
    project.env["REGREEN_SANDBOX"] = "landlock"
    assert "need the PostgreSQL" in project.refusal(*WEB)


def test_django_makes_its_test_database_in_the_private_postgresql(project, postgres):
    port, ask = postgres
    settings = f'{{"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "USER": "ann", "HOST": "localhost", "PORT": {port}}}'
    project.write({**DJANGO, "settings.py": DJANGO["settings.py"].replace(SQLITE, settings)})
    project.env["PATH"] += f":{TOOLS}/web/bin"
    assert "stock__lte=limit" in project.offer(*WEB)["patch"]["diff"]
    assert ask("SELECT count(*) FROM pg_database WHERE datname = 'test_shop'") == "0"
