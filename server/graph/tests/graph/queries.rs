//! Definitions by name, references, the blast radius, centrality and the list of tests.

use regreen_graph::{Call, Certainty, Graph, Reading, Symbol};

use crate::fixture::{FIXTURES, ROOT, graph_of, show};

const SHOP: &str = "--- prices.py
RATE = 9
def net(price): return price * RATE
--- cart.py
from prices import net
class Cart:
    def total(self): return net(1)
class Gift(Cart):
    def total(self): return 0
def pay(thing): return thing.total()
def dispatch(action): return action()
--- test_cart.py
from cart import *
def test_total(): Cart().total()
def test_pay(): pay(None)
def test_other(): dispatch(None)
";

fn named(graph: &Graph, name: &str) -> Vec<Symbol> {
    graph.definitions(name).iter().map(|site| site.symbol).collect()
}

fn radius(graph: &Graph, name: &str) -> Vec<String> {
    let reached = graph.blast_radius(&named(graph, name)).into_iter().filter(|reached| reached.distance > 0);
    reached.map(|r| format!("{} {} {:?}", r.distance, show(r.symbol), r.certainty)).collect()
}

fn tests(fixture: &str) -> Vec<String> {
    let show = |test: &regreen_graph::Test| {
        format!("{} {}:{}", test.path.join("::"), &test.function.file()[ROOT.len()..], test.line)
    };
    graph_of(fixture).tests().iter().map(show).collect()
}

#[test]
fn a_name_is_the_end_of_a_dotted_path() {
    let find = |fixture: usize, name| {
        named(&graph_of(FIXTURES[fixture]), name).into_iter().map(show).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(find(0, "total"), "other/cart.py:total src/shop/cart.py:total src/shop/cart.py:Cart.total");
    assert_eq!(find(0, "Cart.total"), "src/shop/cart.py:Cart.total");
    assert_eq!(find(0, "shop.cart.total"), "src/shop/cart.py:total");
    assert_eq!(find(0, "other/cart.py::total"), "other/cart.py:total");
    assert_eq!(find(0, "shop.Basket"), "src/shop/cart.py:Cart");
    assert_eq!(find(0, "shop.prices"), "src/shop/prices.py:<module>");
    assert_eq!(find(0, "tax.py"), "src/shop/tax.py:<module>");
    assert_eq!(find(0, "otal"), "");
    assert_eq!(find(2, "cart::Cart::new"), "shop/src/cart/mod.rs:Cart.new");
    assert_eq!(find(2, "the_shop::Cart::new()"), "shop/src/cart/mod.rs:Cart.new");
    assert_eq!(find(3, "shop.New"), "cart.go:New");
    assert_eq!(find(3, "money.New"), "money/money.go:New");
    assert_eq!(find(4, "shop.Cart#clear"), "src/main/java/shop/Cart.java:Cart.clear");
}

#[test]
fn the_blast_radius_follows_uses_and_marks_what_rests_on_a_guess() {
    let expected = [
        "1 prices.py:net Resolved",
        "2 cart.py:Cart.total Resolved",
        "3 test_cart.py:test_total Resolved",
        "3 cart.py:pay Guess",
        "4 test_cart.py:test_pay Guess",
    ];
    assert_eq!(radius(&graph_of(SHOP), "RATE"), expected);
    assert_eq!(radius(&graph_of(SHOP), "Gift.total")[0], "1 cart.py:Cart.total Resolved");
}

#[test]
fn a_test_depends_on_the_set_up_of_its_group() {
    let fixture = "--- a.js\nexport function open() {}\n--- a.test.js\nimport { open } from './a';\n\
        describe('db', () => { beforeEach(() => open()); it('reads', () => {}) });\nit('apart', () => {});";
    assert_eq!(
        radius(&graph_of(fixture), "open"),
        ["1 a.test.js:db Resolved", "2 a.test.js:db.reads Resolved"]
    );
}

#[test]
fn a_test_depends_on_the_fixtures_that_it_does_not_take() {
    let fixture = "--- a/conftest.py\n@fixture(autouse=True)\ndef auto(): pass\n@fixture\ndef db(): pass\n\
        --- a/test_a.py\ndef test_a(): pass\n@pytest.mark.usefixtures('db')\ndef test_b(): pass\n--- test_c.py\ndef test_c(): pass";
    assert_eq!(
        radius(&graph_of(fixture), "auto"),
        ["1 a/test_a.py:test_a Resolved", "1 a/test_a.py:test_b Resolved"]
    );
    assert_eq!(radius(&graph_of(fixture), "db"), ["1 a/test_a.py:test_b Resolved"]);
}

#[test]
fn a_call_that_was_seen_confirms_a_guess_or_adds_an_edge_until_its_file_changes() {
    let (mut graph, cart) = (graph_of(SHOP), format!("{ROOT}cart.py"));
    let call = |line| Call { file: cart.clone(), line, callee_file: cart.clone(), callee_line: 5 };
    let mentions = |graph: &Graph| -> Vec<(u32, Certainty)> {
        graph.references(&named(graph, "Gift.total")).iter().map(|m| (m.position.line, m.certainty)).collect()
    };
    assert_eq!(mentions(&graph), [(6, Certainty::Guess)]);
    graph.confirm(&[call(6), call(7)]);
    assert_eq!(mentions(&graph), [(6, Certainty::Confirmed), (7, Certainty::Confirmed)]);
    assert!(radius(&graph, "Gift.total").contains(&"2 test_cart.py:test_other Resolved".into()));
    graph.update(vec![Reading::of_text(
        &cart,
        "class Gift:\n    def total(self): pass\nclass Cart(dict): pass\n",
    )]);
    assert_eq!(mentions(&graph), []);
}

#[test]
fn the_file_between_the_others_is_the_most_central() {
    let central = graph_of(SHOP).central_files();
    assert_eq!((show(central[0].symbol), central[0].betweenness), ("cart.py:<module>".into(), 1.0));
    assert_eq!(central[1].betweenness, 0.0);
}

#[test]
fn python_tests_are_inherited_across_files() {
    let fixture = "--- base.py\nimport unittest\nclass Case(unittest.TestCase): pass\nclass Mixin:\n    def test_a(self): pass\n    def test_b(self): pass\n\
        --- test_x.py\nfrom base import *\nclass Lists(Mixin, Case):\n    test_b = None\n    def test_c(self): pass\n\
        class Helper:\n    def test_d(self): pass\nclass TestOut:\n    class TestIn(Helper): pass\n";
    assert_eq!(
        tests(fixture),
        ["Lists::test_a base.py:4", "Lists::test_c test_x.py:4", "TestOut::TestIn::test_d test_x.py:6"]
    );
    let at = |file: &str, line| {
        graph_of(fixture)
            .tests_at(&format!("{ROOT}{file}"), line)
            .iter()
            .map(|t| t.path.join("::"))
            .collect::<Vec<_>>()
    };
    assert_eq!(at("base.py", 4), ["Lists::test_a"]);
    assert_eq!(at("test_x.py", 2), ["Lists::test_a", "Lists::test_c"]);
    assert!(at("test_x.py", 1).is_empty());
}

#[test]
fn any_line_ending_gives_the_same_lines() {
    for newline in ["\n", "\r\n", "\r"] {
        let mut graph = Graph::default();
        graph.update(vec![Reading::of_text(
            "/test_a.py",
            &"\u{feff}class TestA:\n  def test_b(self): pass\n".replace('\n', newline),
        )]);
        assert_eq!(
            graph.tests().iter().map(|test| (test.path.len(), test.line)).collect::<Vec<_>>(),
            [(2, 2)]
        );
    }
}

#[test]
fn java_tests_of_an_abstract_class_belong_to_its_subclasses() {
    let fixture = "--- Base.java\nabstract class Base {\n@Test void a() {}\n}\n\
        --- ListTest.java\nclass ListTest extends Base {\n@Nested class In {\n@Test void b() {}\n}}";
    assert_eq!(tests(fixture), ["ListTest::a Base.java:2", "ListTest::In::b ListTest.java:3"]);
}
