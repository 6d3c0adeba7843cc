//! An argument too many or too few, or the wrong keyword.
//!
//! ```diff
//!  def ranking(scores):
//! -    return sorted(scores)
//! +    return sorted(scores, reverse=True)
//! ```
//! ```diff
//!  def join(parts, sep=" "): ...
//!  def title(words, sep):
//! -    return join(words)
//! +    return join(words, sep=sep)
//! ```
//! ```diff
//!  def indices(n):
//! -    return range(1, n)
//! +    return range(n)
//! ```

use regreen_syntax::{Habits, Kind, Node, Role};

use crate::proposals::Proposals;
use crate::scope::callee_name;
use crate::site::{Site, is_spread, likeness};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for call in site.all(Kind::Call) {
        let Some(list) = call.child(Role::Arguments).filter(|list| list.is(Kind::Arguments)) else {
            continue;
        };
        let (arguments, name) = (call.arguments(), callee_name(call).map_or("", Node::text));
        // Where the compiler counts the arguments, one more seldom fits.
        let most = if site.has(Habits::TYPED) { 2 } else { 12 };
        let variables: Vec<_> =
            site.terms(call).into_iter().filter(|term| term.is_variable).take(most).collect();
        let mut additions: Vec<(String, f32)> = Vec::new();
        for usual in site
            .idioms
            .arguments
            .iter()
            .filter(|(names, _)| names.contains(&name))
            .flat_map(|(_, usual)| *usual)
        {
            if usual.contains("$1") {
                let receiver = call.child(Role::Callee).and_then(|callee| callee.child(Role::Object));
                let items = receiver.or(arguments.first().copied());
                let members = items.into_iter().flat_map(|items| site.scope.element_members(items));
                additions.extend(members.take(20).map(|(member, _)| (usual.replace("$1", member), 0.2)));
            } else if usual.contains("$0") {
                additions
                    .extend(variables.iter().map(|v| (usual.replace("$0", &v.code.text), 0.1 * v.weight)));
            } else {
                additions.push((usual.replace('"', &site.style.quote.to_string()), 0.25));
            }
        }
        // A test that checks a call, through a mock, spells its arguments out.
        additions.extend(site.evidence.test_keywords.iter().map(|text| (text.clone(), 0.1)));
        for label in arguments.iter().filter_map(|argument| keyword(*argument)) {
            for (distance, other) in super::operator::relatives(site.idioms.labels, label.text()) {
                out.text(label.range(), other, 0.7 / distance.sqrt());
            }
        }
        let can_name = !site.has(Habits::BRACES);
        let parameters = if can_name { parameters_of(site, name) } else { Vec::new() };
        for parameter in parameters
            .iter()
            .filter(|p| !arguments.iter().any(|a| keyword(*a).is_some_and(|k| k.text() == **p)))
        {
            let spelling = |text: &str| likeness(parameter, text.rsplit('.').next().unwrap_or(text)).powi(2);
            additions.extend(variables.iter().map(|v| {
                (format!("{parameter}={}", v.code.text), v.weight * (0.02 + 0.5 * spelling(&v.code.text)))
            }));
            additions.extend(site.idioms.booleans.map(|truth| (format!("{parameter}={truth}"), 0.04)));
            for label in arguments.iter().filter_map(|argument| keyword(*argument)) {
                out.text(label.range(), parameter, 0.15 + 0.6 * spelling(label.text()));
            }
        }
        for variable in &variables {
            // A variable that is passed on under its own name.
            additions.extend(
                can_name.then(|| (format!("{0}={0}", variable.code.text), 0.05 * variable.weight.powi(2))),
            );
            additions.push((variable.code.text.clone(), 0.07 * variable.weight));
            for argument in arguments.iter().filter(|argument| keyword(**argument).is_none()) {
                out.text(
                    argument.start()..argument.start(),
                    &format!("{}, ", variable.code.text),
                    0.04 * variable.weight,
                );
            }
        }
        for (text, prior) in additions {
            match arguments.last() {
                Some(last) if is_spread(*last) => {}
                Some(last) => out.add_element(*last, &text, prior),
                None => out.text(list.start() + 1..list.start() + 1, &text, prior),
            }
        }
        for argument in &arguments {
            // Without its lower bound a range starts at 0, and reads better than `range(0, n)`.
            let is_start = name == "range" && arguments.len() == 2 && *argument == arguments[0];
            out.remove_element(
                *argument,
                if is_start {
                    0.68
                } else if keyword(*argument).is_some() {
                    0.4
                } else {
                    0.2
                },
            );
        }
        if let ("range", [stop]) = (name, &arguments[..]) {
            out.text(stop.start()..stop.start(), "1, ", 0.35);
        }
    }
}

fn keyword(argument: Node) -> Option<Node> {
    argument.child(Role::Name).filter(|_| argument.is(Kind::NamedArgument))
}

/// The parameters of the file's own function of this name.
fn parameters_of<'a>(site: &Site<'a>, name: &str) -> Vec<&'a str> {
    let mut functions = site.source.tree.root().descendants().filter(|node| node.is(Kind::Function));
    let function =
        functions.find(|function| function.child(Role::Name).is_some_and(|own| own.text() == name));
    let parameters =
        function.and_then(|function| function.child(Role::Parameters)).into_iter().flat_map(Node::children);
    let names = parameters.filter_map(|parameter| Some(parameter.child(Role::Target)?.text()));
    names.filter(|name| !site.idioms.receivers.contains(name)).collect()
}
