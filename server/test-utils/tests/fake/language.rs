use regreen_backend::Job;
use regreen_core::Failure;
use regreen_test_utils::Fake;

use crate::{open, run};

const LIBRARY: &str = "\
# shop/rates.py
RATE = 3
calls = 0

def scaled(amount: int, by=RATE) -> int:
    \"\"\"A docstring.\"\"\"
    global calls
    calls += 1
    return amount * by

def forever(n):
    return forever(n + 1)

def refuse(n):
    raise ValueError(f'bad {n}')
";

fn failure_of(body: &str) -> Option<Failure> {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    let head = "import pytest\nimport shop.rates\nfrom shop import rates as r\nfrom shop.rates import (scaled, refuse)\n";
    let (_fixture, backend) =
        open(&format!("{LIBRARY}# test_it.py\n{head}def test_it():\n{body}"), Fake::default());
    let mut run = run(&*backend, &Job::default());
    run.results.remove("test_it.py::test_it").unwrap_or_else(|| panic!("{run:?}")).failure
}

#[test]
fn it_computes_as_python_does() {
    for body in [
        "assert (7 // -2, -7 % 3, 7 / 2, 2 ** 5, 1 + True, -1.5) == (-4, 2, 3.5, 32, 2, -1.5)",
        "assert 1 < 2 <= 2 != 3 and not 1 > 2 and (0 or 'a') == 'a' and (1 if [] else 2) == 2",
        "assert 'b' in 'abc' and 3 not in [1] and None is None and [] is not None and 1 == 1.0",
        "a = [1, 2, 3]\nassert (a[-1], a[1:], a[::-1], 'abc'[:-1], a[5:]) == (3, [2, 3], [3, 2, 1], 'ab', [])",
        "a = [2]\nb = a\na += [1]\na.append(0)\na.sort()\nassert a.pop() == 2 and b == [0, 1]",
        "d = {'a': 1}\nd['b'] = 2\nd['a'] += 2\nassert d == {'b': 2, 'a': 3} and d.get('c', 0) == 0",
        "assert {k: v + 1 for k, v in {'a': 1}.items()} == {'a': 2}",
        "assert sum(n * n for n in range(1, 5) if n % 2) == 10 and sorted([1, 3, 2], reverse=True) == [3, 2, 1]",
        "assert (round(2.5), round(2.675, 2), int('4'), abs(-2), max(1, 2), min([4, 3])) == (2, 2.67, 4, 2, 2, 3)",
        "assert '-'.join(' A b '.strip().lower().split()) + str([1, 'x']) == \"a-b[1, 'x']\"",
        "n = 0\nwhile True:\n  n += 1\n  if n < 2:\n    continue\n  elif n == 3:\n    break\n  else:\n    pass\nassert n == 3",
        "for i, c in enumerate('ab'):\n  last = c * i\nassert last == 'b'",
        "assert (scaled(2), r.scaled(by=1, amount=5), shop.rates.calls) == (6, 5, 2)",
        "with pytest.raises(ValueError, match='bad 1'):\n  refuse(1)\nassert 0.1 + 0.2 == pytest.approx(0.3)",
    ] {
        assert_eq!(failure_of(body).map(|it| it.headline()), None, "{body}");
    }
}

#[test]
fn wrong_code_fails_its_test_and_never_the_process() {
    for (body, kind) in [
        ("assert 1 + 1 == 3", "AssertionError"),
        ("1 + 'a'", "TypeError"),
        ("scaled()", "TypeError"),
        ("1 % 0", "ZeroDivisionError"),
        ("[][0]", "IndexError"),
        ("{}['a']", "KeyError"),
        ("9 ** 99", "OverflowError"),
        ("r.forever(0)", "RecursionError"),
        ("while True:\n  pass", "Stopped"),
        ("with pytest.raises(Exception):\n  while True:\n    pass", "Stopped"),
        ("'a' * 10 ** 12", "MemoryError"),
        ("range(10 ** 12)", "MemoryError"),
        ("a = []\nwhile True:\n  a = [a, a]", "MemoryError"),
        ("a = []\nwhile True:\n  a = [a]", "MemoryError"),
        ("a = []\na.append([a])", "MemoryError"),
        ("with pytest.raises(ValueError):\n  pass", "Failed"),
        ("pytest.skip('later')", "Skipped"),
        ("lambda: 1", "Unsupported"),
    ] {
        assert_eq!(failure_of(body).map(|it| it.kind).as_deref(), Some(kind), "{body}");
    }
}

#[test]
fn a_failure_has_its_frames_and_clues() {
    let frames = failure_of("refuse(1)").unwrap().frames;
    let places: Vec<_> = frames.iter().map(|frame| (frame.file.as_str(), frame.line)).collect();
    assert_eq!(places, [("test_it.py", 6), ("shop/rates.py", 14)]);
    let compared = failure_of("assert scaled(2) == 7").unwrap().clues.compared;
    assert_eq!(compared, [6, 7].map(regreen_core::Value::Int));
    assert_eq!(failure_of("r.scald(2)").unwrap().clues.missing_name.as_deref(), Some("scald"));
}
