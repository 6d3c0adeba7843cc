//! What is written reads back as the very same steps.

use regreen_core::{Action, Verb};
use regreen_spec::{Draft, Role, Spec, can_write};

const PIECES: &[&str] = &[
    "`",
    "``",
    "```",
    "|",
    r"\|",
    "\\",
    r"\n",
    "\n",
    "\n\n",
    "\n  ",
    "'",
    "\"",
    "\"\"\"",
    r#"\"\"\""#,
    r"\`\`\`",
    " ",
    "\t",
    "<",
    ">",
    "<expected>",
    "<arguments>",
    "#",
    "@tag",
    ":",
    "(",
    ")",
    "f(",
    "x",
    "é",
    "🎉",
    "\u{a0}",
    "\u{2028}",
    "Scenario: ",
    "Given ",
    "Then it returns ",
    " holds",
    "Examples:",
];

fn text(random: &mut fastrand::Rng) -> String {
    (0..random.usize(1..7)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

fn scenarios(random: &mut fastrand::Rng) -> Vec<(String, Role, Vec<Action>)> {
    let (shared, is_framed) = (text(random), random.bool());
    let then = [Verb::Returns, Verb::Raises, Verb::Holds][random.usize(..3)];
    let scenario = |_| {
        let call = if is_framed { format!("f({})", text(random)) } else { text(random) };
        let own = (random.u8(..5) == 0).then(|| (Verb::Given, text(random)));
        let steps = [(Verb::Given, shared.clone())]
            .into_iter()
            .chain(own)
            .chain([(Verb::When, call), (then, text(random))]);
        let role = if random.u8(..4) == 0 { Role::Preserves } else { Role::Reproduces };
        (text(random), role, steps.map(|(verb, code)| Action { verb, code }).collect::<Vec<_>>())
    };
    (0..12).map(scenario).filter(|(_, _, actions)| can_write(actions)).collect()
}

#[test]
fn any_code_survives_in_steps_doc_strings_and_cells() {
    let (mut written, mut outlines, mut doc_strings) = (0, 0, 0);
    for seed in 0..1000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (scenarios, name, description) =
            (scenarios(random), text(random), [format!("The {}", text(random).repeat(20))]);
        if scenarios.is_empty() {
            continue;
        }
        let listed =
            scenarios.iter().map(|(name, role, actions)| (name.as_str(), *role, &actions[..])).collect();
        let (feature, order) =
            Draft { name: &name, description: &description, tests: &[text(random)], scenarios: listed }
                .write();
        let spec =
            Spec::parse(&feature).unwrap_or_else(|problems| panic!("seed {seed}: {problems:?}\n{feature}"));
        let read: Vec<_> = spec.scenarios.iter().map(|it| (it.role.unwrap(), &it.actions)).collect();
        let meant: Vec<_> = order.iter().map(|at| (scenarios[*at].1, &scenarios[*at].2)).collect();
        assert_eq!((read.len(), read), (scenarios.len(), meant), "seed {seed}\n{feature}");
        written += scenarios.len();
        outlines += feature.matches("\n    Examples:\n").count();
        doc_strings += feature.matches("python\n").count();
    }
    assert!(written > 1000 && outlines > 30 && doc_strings > 300, "{written} {outlines} {doc_strings}");
}

#[test]
fn only_code_that_gherkin_cannot_hold_is_refused() {
    let writes = |code: &str| can_write(&[Action { verb: Verb::Given, code: code.into() }]);
    assert!(writes("a = '`|\"\\n'") && writes("a = '''\n\"\"\"\n```'''") && writes("'\\\"\\\"\\\"'\nb"));
    assert!(!writes("'\\\"\\\"\\\"'\n'\\`\\`\\`'") && !writes("a\rb"));
}
