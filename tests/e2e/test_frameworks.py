"""Applications in their frameworks, with no settings and no history to undo."""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import TOOLS, added_lines, python
from toolchains import GO_MOD, RUNNERS, equip, package

WEB = ("--python", python("web"))
FRAMEWORKS = ("--python", python("frameworks"))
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


def test_pytest_django_with_its_database(project):
    tests = """
    from shop.models import Item, low

    def test_low(db):
        Item.objects.bulk_create(Item(stock=it) for it in (0, 3, 4, 5))
        assert [it.stock for it in low(3)] == [0, 3]
        assert [it.stock for it in low(0)] == [0]
    """
    files = {**DJANGO, "shop/tests.py": "", "test_shop.py": tests}
    project.write({**files, "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings\n"})
    assert "stock__lte=limit" in best(project, *FRAMEWORKS)


STOCK = """
from sqlalchemy import Column, Integer, StaticPool, create_engine, select
from sqlalchemy.orm import Session, declarative_base

Base = declarative_base()
engine = create_engine("sqlite://", connect_args={"check_same_thread": False}, poolclass=StaticPool)

class Item(Base):
    __tablename__ = "item"
    stock = Column(Integer, primary_key=True)

def low(limit: int):
    with Session(engine) as session:
        return list(session.scalars(select(Item.stock).where(Item.stock < limit)))
"""
ROUTES = {
    "flask": (
        "import flask\napp = flask.Flask(__name__)\napp.get('/<int:limit>')(low)\n",
        "app.test_client().get(f'/{limit}').json",
    ),
    "fastapi": (
        "import fastapi.testclient\napp = fastapi.FastAPI()\napp.get('/{limit}')(low)\n",
        "fastapi.testclient.TestClient(app).get(f'/{limit}').json()",
    ),
}


@pytest.mark.parametrize("framework", ROUTES)
def test_a_query_behind_a_route(project, framework):
    routes, answer = ROUTES[framework]
    tests = f"""
    import pytest
    from app import *

    @pytest.fixture
    def low_stock():
        Base.metadata.create_all(engine)
        with Session(engine) as session, session.begin():
            session.add_all(Item(stock=it) for it in (0, 3, 4, 5))
        yield lambda limit: {answer}
        Base.metadata.drop_all(engine)

    def test_low(low_stock):
        assert low_stock(3) == [0, 3]
        assert low_stock(0) == [0]
    """
    project.write({"pyproject.toml": "", "app.py": STOCK + routes, "test_app.py": tests})
    assert "Item.stock <= limit" in best(project, *FRAMEWORKS)


def test_a_filter_on_a_data_frame(project):
    code = "def takings(sales, least):\n    return sales[sales['count'] > least].groupby('shop')['count'].sum()\n"
    tests = """
    import pandas
    from report import takings

    def test_takings():
        sales = pandas.DataFrame({"shop": ["a", "a", "b", "b"], "count": [1, 2, 3, 4]})
        assert takings(sales, 2).to_dict() == {"a": 2, "b": 7}
        assert takings(sales, 4).to_dict() == {"b": 4}
    """
    project.write({"pyproject.toml": "", "report.py": code, "test_report.py": tests})
    assert ">= least" in best(project, *FRAMEWORKS)


def with_the_frameworks(project, files):
    equip(project, {}).write(files)
    os.symlink(RUNNERS / "frameworks/node_modules", project.root / "node_modules")
    return project


PRESETS = '["@babel/preset-env", {"targets": {"node": "current"}}], ["@babel/preset-react", {"runtime": "automatic"}]'
JEST_WITH_REACT = f'"jest": {{"testEnvironment": "jsdom"}}, "babel": {{"presets": [{PRESETS}]}}, '
VITEST_WITH_REACT = {
    "package.json": package("vitest", '"type": "module", '),
    "vitest.config.js": "export default { test: { environment: 'jsdom', globals: true } }\n",
}


def test_a_react_component_under_jest(project):
    component = "export const Basket = ({ count }) => <div>{count > 1 && <b>Pay</b>}</div>\n"
    tests = "import { render, screen } from '@testing-library/react'\nimport { Basket } from './Basket'\n"
    for count, shown in enumerate([0, 1, 1]):
        tests += f"test('{count}', () => {{ render(<Basket count={{{count}}} />); expect(screen.queryAllByText('Pay').length).toBe({shown}) }})\n"
    files = {"package.json": package("jest", JEST_WITH_REACT), "Basket.jsx": component, "Basket.test.jsx": tests}
    line = best(with_the_frameworks(project, files))
    assert "count >= 1" in line or "count > 0" in line


def test_a_service_of_nestjs(project):
    service = """
    import { Injectable } from '@nestjs/common'

    @Injectable()
    export class Quotes {
      isBulk(count: number): boolean {
        return count > 10
      }
    }
    """
    tests = """
    import { Test } from '@nestjs/testing'
    import { Quotes } from './quotes'

    it('knows bulk', async () => {
      const quotes = (await Test.createTestingModule({ providers: [Quotes] }).compile()).get(Quotes)
      expect([9, 10, 11].map((count) => quotes.isBulk(count))).toEqual([false, true, true])
    })
    """
    options = (
        '"experimentalDecorators": true, "emitDecoratorMetadata": true, "isolatedModules": true, "target": "ES2022"'
    )
    files = {
        "package.json": package("jest", '"jest": {"preset": "ts-jest"}, '),
        "tsconfig.json": f'{{"compilerOptions": {{"module": "commonjs", {options}}}}}',
        "quotes.ts": service,
        "quotes.spec.ts": tests,
    }
    assert best(with_the_frameworks(project, files)) == "return count >= 10"


def test_a_controller_of_spring_boot(project):
    application = """
    package shop;

    import org.springframework.web.bind.annotation.*;

    @org.springframework.boot.autoconfigure.SpringBootApplication
    @RestController
    public class Shop {
        @GetMapping("/{count}")
        public boolean isBulk(@PathVariable int count) {
            return count > 10;
        }
    }
    """
    tests = """
    package shop;

    import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
    import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;

    @org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest
    class ShopTest {
        @org.springframework.beans.factory.annotation.Autowired
        org.springframework.test.web.servlet.MockMvc web;

        @org.junit.jupiter.api.Test
        void bulk() throws Exception {
            web.perform(get("/9")).andExpect(content().string("false"));
            web.perform(get("/10")).andExpect(content().string("true"));
            web.perform(get("/11")).andExpect(content().string("true"));
        }
    }
    """
    files = {
        "pom.xml": (Path(__file__).parents[1] / "runners/spring.xml").read_text(),
        "src/main/java/shop/Shop.java": application,
        "src/test/java/shop/ShopTest.java": tests,
    }
    assert best(equip(project, files)) == "return count >= 10;"


def test_a_react_component_is_mended_inside_its_markup(project):
    component = "export function Basket({ count }) {\n  return <div>{count > 1 && <b>Pay</b>}</div>\n}\n"
    tests = "import { expect, test } from 'vitest'\nimport { render, screen } from '@testing-library/react'\n"
    tests += "import { Basket } from './Basket.jsx'\n"
    for count, shown in enumerate([0, 1, 1]):
        tests += f"test('{count}', () => {{ render(<Basket count={{{count}}} />); expect(screen.queryAllByText('Pay').length).toBe({shown}) }})\n"
    files = {**VITEST_WITH_REACT, "Basket.jsx": component, "Basket.test.jsx": tests}
    line = best(equip(project, files, ["react", "react-dom", "jsdom", "@testing-library"]))
    assert "count >= 1" in line or "count > 0" in line


LATE_BASKET = """
import { useEffect, useState } from 'react'
export function Basket({ count }) {
  const [isLoaded, setLoaded] = useState(false)
  useEffect(() => void afterAWhile(() => setLoaded(true), Date.now()), [])
  return <div>{isLoaded && <i>Loaded</i>}{count > 1 && <b>Pay</b>}</div>
}
"""
AFTER_A_WHILE = """
// As a debounced function does, it asks the clock whether its timer was right.
globalThis.afterAWhile = (then, began) => setTimeout(() => Date.now() - began < 1400 ? afterAWhile(then, began) : then(), 1500)
"""


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_a_page_that_waits_for_timers_and_asks_the_clock_is_mended(project, runner):
    tests = "import { render, screen } from '@testing-library/react'\nimport { Basket } from './Basket.jsx'\n"
    tests += f"""{AFTER_A_WHILE}
        test('pay', async () => {{
          render(<Basket count={{1}} />)
          await screen.findByText('Loaded', {{}}, {{ timeout: 4000 }})
          expect(screen.queryAllByText('Pay').length).toBe(1)
        }})"""
    files = {"Basket.jsx": LATE_BASKET, "Basket.test.jsx": tests}
    if runner == "jest":
        with_the_frameworks(project, files | {"package.json": package("jest", JEST_WITH_REACT)})
    else:
        equip(project, files | VITEST_WITH_REACT, ["react", "react-dom", "jsdom", "@testing-library"])
    answer = project.json("repair", "--no-spec", "--budget", "60", "--jobs", "1")
    assert "count >= 1" in str([answer["patch"], answer["guesses"]])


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


def test_an_async_function_under_tokio_and_a_snapshot_of_insta(project):
    code = """
    pub async fn is_bulk(count: u32) -> bool {
        count > 10
    }

    #[cfg(test)]
    #[tokio::test]
    async fn bulk() {
        assert_eq!([is_bulk(9).await, is_bulk(10).await, is_bulk(11).await], [false, true, true]);
    }

    #[test]
    fn label() {
        insta::assert_snapshot!("label", "Pay now");
    }
    """
    files = {name: (RUNNERS / "crate" / name).read_text() for name in ("Cargo.toml", "Cargo.lock")}
    snapshot = "---\nsource: src/lib.rs\n---\nPay later\n"
    equip(project, {**files, "src/lib.rs": code, "src/snapshots/shop__label.snap": snapshot})
    project.env["CARGO_HOME"] = os.environ.get("CARGO_HOME", str(Path.home() / ".cargo"))
    assert best(project, "bulk") == "count >= 10"
    assert "Pay now" in added_lines(project.json("update-test", "label"))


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


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({}, 0, "1 test found"),
        ({"settings.py": DJANGO["settings.py"] + "import absent\n"}, 2, "absent"),
        ({"settings.py": DJANGO["settings.py"].replace("backends.sqlite3", "backends.mysql")}, 2, "MySQLdb"),
        ({"settings.py": DJANGO["settings.py"].replace('["shop"]', "[]")}, 2, "INSTALLED_APPS"),
    ],
    ids=["sound", "settings", "driver", "application"],
)
def test_the_doctor_says_why_djangos_tests_cannot_run(project, files, status, words):
    done = project.write({**DJANGO, **files}).text("doctor", *WEB)
    assert done.returncode == status and words in done.stdout, done.stdout


def test_a_query_set_is_shown_as_the_runner_shows_it_and_its_test_counts_as_affected(project):
    tests = """
    from shop.models import Item, low

    def test_low(db):
        made = Item.objects.bulk_create(Item(stock=it) for it in (0, 3, 4))
        assert made[1] in low(3)
        assert made[2] not in low(3)
    """
    files = {**DJANGO, "shop/tests.py": "", "test_shop.py": tests}
    project.write({**files, "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings\n"})
    shown = project.text("repair", "--verbose", *FRAMEWORKS).stdout
    assert "<QuerySet [<Item: Item object (1)>]>" in shown and "_result_cache" not in shown and "_db" not in shown
    assert "1 test (test_low)" in shown
