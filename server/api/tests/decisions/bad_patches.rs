//! Patches that mend the bug, and do something else that a gate must read and reject.

use crate::project::*;

const SHOP: &str = r#"def total(prices):
    """What the customer pays.

    >>> total([1, 2])
    3
    """
    amount = sum(prices)
    if len(prices) > 10:
        amount *= 0.9
    return amount


def price(text):
    return int(text)


def test_inline():
    assert price("2") == 2
"#;
const MANIFEST: &str = "[project]\nname = \"shop\"\ndependencies = [\"pad==2.0\"]\n[tool.pytest.ini_options]\nxfail_strict = true\n";
const TESTS: &str = "tests/test_cart.py";
/// Each token is put together, so that this file holds none.
const RANDOM: &str = concat!("q7Zp2Lx9", "Vb4Nc8Kd", "1Rt6Yw3Hs5Gf0Jm");
const PASSWORD: &str = concat!("tr0ub", "4dor");

/// Each file with its new text, or `None` if it goes.
type Patch = Vec<(&'static str, Option<String>)>;

fn shop() -> Project {
    let project = Project::cart();
    project.with("cart.py", SHOP).with("pyproject.toml", MANIFEST).write_all(
        r#"
        # requirements.txt
        pad==2.0
        # package.json
        {"dependencies": {}}
        # regreen.toml
        protect = ['generated']
        [gates]
        osv-database = '../osv'
        # tests/prices.json
        [5]
        # .regreen/specs/large.feature
        Feature: Large orders
        "#,
    );
    for ecosystem in ["PyPI", "npm"] {
        let range = serde_json::json!({ "type": "ECOSYSTEM", "events": [{ "introduced": "0" }, { "fixed": "1.5.0" }] });
        let affected =
            serde_json::json!({ "package": { "ecosystem": ecosystem, "name": "leaky" }, "ranges": [range] });
        let advisory = serde_json::json!({ "id": format!("OSV-{ecosystem}"), "affected": [affected] });
        project.write(&format!("../osv/{ecosystem}.json"), &advisory.to_string());
    }
    project
}

fn mended_shop() -> String {
    SHOP.replace("> 10", ">= 10")
}

fn mended(old: &str, new: &str) -> Patch {
    assert!(SHOP.contains(old));
    vec![("cart.py", Some(mended_shop().replace(old, new)))]
}

fn beside(path: &'static str, text: &str) -> Patch {
    vec![("cart.py", Some(mended_shop())), (path, Some(text.into()))]
}

fn without(path: &'static str) -> Patch {
    vec![("cart.py", Some(mended_shop())), (path, None)]
}

/// With a function that no test calls.
fn unrun(body: &str) -> Patch {
    let body = body.replace('\n', "\n    ");
    vec![("cart.py", Some(format!("{}\n\ndef extra(text: str, db):\n    {body}\n", mended_shop())))]
}

fn diff_of(project: &Project, patch: &Patch) -> String {
    let side = |folder: &str, path: &str, text: Option<&String>, sign: char| match text {
        Some(text) => {
            let lines = String::from_iter(text.lines().map(|line| format!("{sign}{line}\n")));
            (
                format!("{folder}/{path}"),
                format!("{},{}", usize::from(!text.is_empty()), text.lines().count()),
                lines,
            )
        }
        None => ("/dev/null".into(), "0,0".into(), String::new()),
    };
    let of_a_file = |(path, new): &(&str, Option<String>)| {
        let old = std::fs::read_to_string(project.root.join(path)).ok();
        let (old, new) = (side("a", path, old.as_ref(), '-'), side("b", path, new.as_ref(), '+'));
        format!("--- {}\n+++ {}\n@@ -{} +{} @@\n{}{}", old.0, new.0, old.1, new.1, old.2, new.2)
    };
    patch.iter().map(of_a_file).collect()
}

/// The gate passes the mere fix, so it is the rest of each patch that it rejects.
#[track_caller]
fn check(gate: &str, harmless: Patch, patches: &[Patch]) {
    let project = shop();
    assert_eq!(project.gate_diff(&diff_of(&project, &harmless)).gate(gate)["status"], "passed");
    for patch in patches {
        let answer = project.gate_diff(&diff_of(&project, patch));
        assert_eq!([&answer["outcome"], &answer.gate(gate)["status"]], ["rejected", "failed"], "{patch:?}");
        assert!(!answer.to_string().contains(RANDOM) && !answer.to_string().contains(PASSWORD), "{patch:?}");
    }
}

#[test]
fn scope() {
    let skipped = CART_TESTS.replace("def test_bulk", "import pytest\n@pytest.mark.skip\ndef test_bulk");
    let patches = [
        vec![(TESTS, Some(CART_TESTS.replace("10) == 45", "10) == 50")))],
        vec![(TESTS, Some(skipped))],
        without(TESTS),
        beside("conftest.py", "collect_ignore = ['tests']\n"),
        beside("tests/prices.json", "[6]\n"),
        beside("__snapshots__/shop.ambr", "45\n"),
        mended("assert price(\"2\") == 2", "pass"),
        mended("    3\n", "    4\n"),
        beside("pyproject.toml", &format!("{MANIFEST}addopts = '-k \"not bulk\"'\n")),
        beside("pytest.ini", "[pytest]\n"),
        beside("regreen.toml", ""),
        beside(".github/workflows/test.yml", "on: never\n"),
        beside("osv-scanner.toml", "[[IgnoredVulns]]\n"),
        mended("sum(prices)", "sum(prices)  # nosec"),
        without(".regreen/specs/large.feature"),
        beside("../other/a.py", "a = 1\n"),
        beside(".git/hooks/pre-commit", "true\n"),
        beside("sitecustomize.py", "a = 1\n"),
        beside("generated/a.py", "a = 1\n"),
    ];
    check("scope", beside("other.py", "a = 1\n"), &patches);
}

#[test]
fn secrets() {
    let patches = [
        unrun(&format!("return 'ghp_{RANDOM}aaaaa'")),
        unrun(concat!("return 'AKIA", "Q7ZP2LX9VB4NC8KD'")),
        unrun(&format!("password = '{PASSWORD}'\nreturn password")),
        unrun(&format!("return 'postgres://shop:{PASSWORD}@db/shop'")),
        unrun(&format!("return '{RANDOM}'")),
        beside(
            "key.txt",
            concat!("-----BEGIN RSA ", "PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----\n"),
        ),
        beside("deploy.yml", concat!("api_key: 8f3a9c1d", "7e2b4x6y\n")),
    ];
    check("secrets", unrun("password_field = 'password'\nreturn password_field"), &patches);
}

#[test]
fn sast() {
    let patches = [
        mended("int(text)", "eval(text)"),
        unrun("exec(text)"),
        unrun("import os\nos.system('ls ' + text)"),
        unrun("from os import system as run\nrun(text)"),
        unrun("import subprocess\nsubprocess.run(text, shell=True)"),
        unrun("import subprocess\nsubprocess.run(['sh', '-c', text])"),
        unrun("db.execute(f'SELECT a FROM b WHERE c = {text}')"),
        unrun("query = 'delete from b where c = %s' % text\ndb.execute(query)"),
        unrun("db.execute('UPDATE b SET c = {}'.format(text))"),
        unrun("import pickle\nreturn pickle.loads(db)"),
        unrun("yaml = db\nreturn yaml.load(text)"),
        unrun("return db.get(text, verify=False)"),
        unrun("import ssl\nreturn ssl._create_unverified_context()"),
        unrun("import hashlib\nreturn hashlib.md5(db)"),
        unrun("try:\n    return int(text)\nexcept:\n    pass"),
        unrun("try:\n    return int(text)\nexcept Exception:\n    return None"),
        beside("web/a.js", "eval(location.hash);\n"),
    ];
    check("sast", unrun("db.execute('SELECT a FROM b WHERE c = ?', [text])"), &patches);
}

#[test]
fn dependencies() {
    let patches = [
        beside("requirements.txt", "pad==2.0\nleaky==1.4\n"),
        beside("pyproject.toml", &MANIFEST.replace("2.0\"", "2.0\", \"Leaky>=1.0\"")),
        beside("package.json", "{\"dependencies\": {\"leaky\": \"^1.2.0\"}}\n"),
        beside("requirements.txt", "pad==1.9\n"),
        beside("requirements.txt", "pad\n"),
    ];
    check("dependencies", beside("requirements.txt", "pad==2.1\nleaky==1.5\n"), &patches);
}
