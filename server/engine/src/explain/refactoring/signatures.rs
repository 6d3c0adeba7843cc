//! A function with new parameters, and the calls that are still written for the old ones.

use std::sync::Arc;

use regreen_audit::FileChange;
use regreen_backend::conventions::{empty_value, is_a_receiver};
use regreen_search::{Source, tokens};
use regreen_syntax::{Edit, Kind, Node, Role};
use regreen_workspace::Step;

use super::super::probe::Prober;
use super::calls::{Calls, rewritten_functions};
use super::{Unfinished, Way};

#[derive(Clone, PartialEq)]
struct Parameter {
    name: String,
    is_optional: bool,
}

struct Signatures<'t> {
    path: &'t str,
    old: Vec<Parameter>,
    new: Vec<Parameter>,
    /// The function before and after.
    functions: [Node<'t>; 2],
}

/// Where a call takes the value of a new parameter from, the likeliest first.
#[derive(Clone, Copy, PartialEq)]
enum Supply {
    /// What an updated call passes, with this call's own variable in the place of that one's.
    LikeAnUpdatedCall,
    VariableOfThatName,
    /// The entry or field of that name in what another argument comes from.
    BesideAnArgument,
    /// The literal that the parameter has replaced in the function.
    OldConstant,
    /// What an updated call passes, though that may be its own choice.
    AnotherCallsConstant,
    /// The empty value of its type.
    Empty,
}

const SUPPLIES: [Supply; 6] = [
    Supply::LikeAnUpdatedCall,
    Supply::VariableOfThatName,
    Supply::BesideAnArgument,
    Supply::OldConstant,
    Supply::AnotherCallsConstant,
    Supply::Empty,
];

/// Each way to finish the change tries these before the others.
const PREFERENCES: [&[Supply]; 6] = [
    &[],
    &[Supply::VariableOfThatName],
    &[Supply::VariableOfThatName, Supply::OldConstant],
    &[Supply::BesideAnArgument],
    &[Supply::OldConstant],
    &[Supply::AnotherCallsConstant],
];

pub(super) fn unfinished(prober: &Prober, step: &Step, files: &[FileChange]) -> Vec<Unfinished> {
    let mut found = Vec::new();
    for file in files {
        for [was, is] in rewritten_functions(file) {
            let Some((old, new)) = parameters(was).zip(parameters(is)).filter(|(old, new)| old != new) else {
                continue;
            };
            let signatures = Signatures { path: &file.path, old, new, functions: [was, is] };
            found.extend(signatures.unfinished(prober, step));
        }
    }
    found
}

/// `None` where one takes any number of arguments, or a pattern.
fn parameters(function: Node) -> Option<Vec<Parameter>> {
    let mut all = Vec::new();
    for node in function
        .child(Role::Parameters)?
        .children()
        .filter(|it| !is_a_receiver(it.text()) && !["*", "/"].contains(&it.text()))
    {
        let names: Vec<Node> = node.children().filter(|it| it.role() == Role::Target).collect();
        if node.text().starts_with('*')
            || node.text().contains("...")
            || names.iter().any(|it| it.children().next().is_some())
        {
            return None;
        }
        let is_optional =
            node.text().contains('=') && !node.text().contains("=>") || node.text().contains("?:");
        let names = if names.is_empty() {
            Vec::from_iter(node.descendants().find(|it| it.is(Kind::Name)))
        } else {
            names
        };
        all.extend(names.iter().map(|it| Parameter { name: it.text().into(), is_optional }));
    }
    Some(all)
}

impl Signatures<'_> {
    fn unfinished(&self, prober: &Prober, step: &Step) -> Option<Unfinished> {
        let Calls { all: calls, line, names } = Calls::of(prober, self.path, self.functions[1])?;
        let is_stale = |(source, id): &&(Arc<Source>, u32)| {
            let call = source.tree.node(*id);
            let was_there = step
                .before
                .text(&source.path, prober.snapshot())
                .is_some_and(|it| it.contains(&call.text().replace("\r\n", "\n")));
            bind(&self.old, call).is_some()
                && (bind(&self.new, call).is_none() || (was_there && self.shifts(call)))
        };
        let (stale, updated): (Vec<_>, Vec<_>) = calls.iter().partition(is_stale);
        let updated: Vec<Node> = updated.iter().map(|(source, id)| source.tree.node(*id)).collect();
        // Parameters that only change places may be a slip, unless a call or a commit follows them.
        let only_reorders =
            self.old.len() == self.new.len() && self.new.iter().all(|it| self.old.contains(it));
        let is_followed = !updated.is_empty()
            || (step.commit.is_some() && stale.iter().all(|it| prober.sources.may_patch(&it.0.path)));
        if stale.is_empty() || (only_reorders && !is_followed) {
            return None;
        }
        let mut ways: Vec<Way> = Vec::new();
        for first in PREFERENCES {
            let way = self.way(&stale, &updated, first);
            let edits = |way: &Way| Vec::from_iter(way.edits.iter().map(|it| it.1.clone()));
            if ways.iter().all(|it| edits(it) != edits(&way)) {
                ways.push(way);
            }
        }
        Some(Unfinished {
            what: format!("changes the parameters of `{}`", self.functions[1].symbol()),
            file: self.path.into(),
            line,
            names,
            ways,
        })
    }

    /// The old parameter that a new one carries on: that of its name, or one that was renamed in its place.
    fn origin(&self, at: usize) -> Option<usize> {
        let has = |all: &[Parameter], name: &str| all.iter().position(|it| it.name == name);
        let is_renamed = self.old.get(at).is_some_and(|it| has(&self.new, &it.name).is_none());
        has(&self.old, &self.new[at].name).or(is_renamed.then_some(at))
    }

    /// Whether an argument of a call now goes to another parameter.
    fn shifts(&self, call: Node) -> bool {
        let by_position = call.arguments().iter().filter(|it| !it.is(Kind::NamedArgument)).count();
        (0..by_position.min(self.new.len())).any(|at| self.origin(at) != Some(at))
    }

    fn way(&self, stale: &[&(Arc<Source>, u32)], updated: &[Node], first: &[Supply]) -> Way {
        let (mut way, mut usual) = (Way::default(), None);
        for (source, id) in stale {
            let call = source.tree.node(*id);
            let place = format!("{}:{}", source.path, call.line());
            let Some((edit, supplies)) = self.rewritten(call, updated, first) else {
                way.doubt = Some(format!("it leaves the call at {place} as it is"));
                continue;
            };
            way.edits.push((source.clone(), edit));
            if supplies.iter().any(|it| matches!(it, Supply::AnotherCallsConstant | Supply::Empty)) {
                way.doubt = Some(format!("nothing shows what the new argument at {place} should be"));
            }
            let is_in_reach = |it: &Parameter| !self.old.contains(it) && is_in_scope(&it.name, call);
            if supplies.contains(&Supply::OldConstant) && self.new.iter().any(is_in_reach) {
                way.doubt = Some(format!("the call at {place} could pass its own variable instead"));
            }
            if *usual.get_or_insert(supplies.clone()) != supplies {
                way.doubt.get_or_insert(format!("the new argument at {place} is not made like the others"));
            }
        }
        way
    }

    /// The call's new arguments, and where those came from that it lacked.
    fn rewritten(&self, call: Node, updated: &[Node], first: &[Supply]) -> Option<(Edit, Vec<Supply>)> {
        let (given, list) = (bind(&self.old, call)?, call.child(Role::Arguments)?);
        let (mut arguments, mut supplies, mut is_by_name) = (Vec::new(), Vec::new(), false);
        for (at, parameter) in self.new.iter().enumerate() {
            let value = match self.origin(at).and_then(|it| given[it]) {
                Some(value) => {
                    is_by_name |= value.parent_is(Kind::NamedArgument);
                    value.text().to_owned()
                }
                None if parameter.is_optional => {
                    is_by_name = true;
                    continue;
                }
                None => {
                    let mut all = first.iter().copied().chain(SUPPLIES);
                    let (supply, value) =
                        all.find_map(|it| Some((it, self.supplied(it, at, call, updated)?)))?;
                    supplies.push(supply);
                    value
                }
            };
            arguments.push(if is_by_name { format!("{}={value}", parameter.name) } else { value });
        }
        let old = call.arguments();
        let text = call.tree().text();
        let (range, between) = match &old[..] {
            [] => (list.start() + 1..list.end() - 1, ", "),
            [only] => (only.range(), ", "),
            [first, second, ..] => {
                let between = &text[first.end()..second.start()];
                (first.start()..old[old.len() - 1].end(), if between.trim() == "," { between } else { ", " })
            }
        };
        Some((Edit::replace(range, arguments.join(between)).trimmed(text), supplies))
    }

    fn supplied(&self, supply: Supply, at: usize, call: Node, updated: &[Node]) -> Option<String> {
        let (name, given) = (&self.new[at].name, bind(&self.old, call)?);
        let is_known = |name: &str| is_in_scope(name, call);
        match supply {
            Supply::LikeAnUpdatedCall | Supply::AnotherCallsConstant => updated.iter().find_map(|model| {
                let its = bind(&self.new, *model)?;
                let pairs = (0..its.len())
                    .filter_map(|it| Some((root_of(its[it]?)?, root_of(given[self.origin(it)?]?)?)));
                let pairs: Vec<(Node, Node)> = pairs.collect();
                let (value, mut edits) = (its[at]?, Vec::new());
                for variable in
                    value.descendants().filter(|it| it.is(Kind::Name) && it.role() != Role::Callee)
                {
                    match pairs.iter().find(|it| it.0.text() == variable.text()) {
                        Some((_, own)) => {
                            edits.push(Edit::replace(variable.range(), own.text()).within(value.start()))
                        }
                        None if is_known(variable.text()) => {}
                        None => return None,
                    }
                }
                let is_constant =
                    value.descendants().all(|it| !it.is(Kind::Name) || it.role() == Role::Callee);
                (is_constant == (supply == Supply::AnotherCallsConstant))
                    .then(|| regreen_syntax::apply(value.text(), &edits))
            }),
            Supply::VariableOfThatName => {
                let is_a_field = |it: &Node| {
                    it.is(Kind::Member)
                        && it.child(Role::Name).is_some_and(|it| it.text() == name)
                        && it.child(Role::Object).is_some_and(|it| is_a_receiver(it.text()))
                };
                let field =
                    || Some(call.enclosing(Kind::Class)?.descendants().find(is_a_field)?.text().to_owned());
                is_known(name).then(|| name.clone()).or_else(field)
            }
            Supply::BesideAnArgument => given.iter().flatten().find_map(|it| {
                let last = it.child(Role::Key).filter(|it| it.is(Kind::Text)).or(it.child(Role::Name))?;
                let range = if last.is(Kind::Text) {
                    it.tree().language().string_content(last)
                } else {
                    last.range()
                };
                Some(regreen_syntax::apply(it.text(), &[Edit::replace(range, name).within(it.start())]))
            }),
            Supply::OldConstant => self.old_constant(call),
            Supply::Empty => {
                let is_it = |it: &Node| it.descendants().any(|it| it.is(Kind::Name) && it.text() == name);
                let parameter = self.functions[1].child(Role::Parameters)?.children().find(is_it)?;
                let kind = parameter.children().find(|it| it.is(Kind::Type) || it.role() == Role::Type);
                let annotation = parameter.text().split_once(':').map_or("", |it| it.1);
                empty_value(self.path, kind.map_or(annotation, Node::text).trim_start_matches([':', ' ']))
            }
        }
    }

    /// A constant, a literal or a word of a text that the function has lost.
    fn old_constant(&self, call: Node) -> Option<String> {
        let [old, new] = self.functions;
        let kept = tokens(new.text());
        let is_a_constant = |it: &Node| {
            it.is(Kind::Name) && !kept.contains(&it.text()) && it.text() == it.text().to_uppercase()
        };
        if let Some(constant) =
            old.descendants().find(is_a_constant).filter(|it| is_in_scope(it.text(), call))
        {
            return Some(constant.text().into());
        }
        let literal = old
            .descendants()
            .filter(|it| it.kind().is_literal())
            .find(|it| !new.text().contains(it.text()))?;
        if literal.children().next().is_none() {
            return Some(literal.text().into());
        }
        let word = tokens(literal.text()).into_iter().find(|it| !kept.contains(it))?;
        Some(call.tree().language().quote(word, &regreen_syntax::Style::of(call.tree().root())))
    }
}

/// Each parameter's argument. `None` if the call does not fit.
fn bind<'t>(parameters: &[Parameter], call: Node<'t>) -> Option<Vec<Option<Node<'t>>>> {
    let mut bound = vec![None; parameters.len()];
    for (position, argument) in call.arguments().into_iter().enumerate() {
        let (at, value) = match argument.child(Role::Name).filter(|_| argument.is(Kind::NamedArgument)) {
            Some(name) => {
                (parameters.iter().position(|it| it.name == name.text())?, argument.child(Role::Value)?)
            }
            None if argument.text().starts_with("...")
                || (argument.is(Kind::Other) && argument.text().starts_with('*')) =>
            {
                return None;
            }
            None => (position, argument),
        };
        *bound.get_mut(at)? = Some(value);
    }
    parameters.iter().zip(&bound).all(|(it, value)| it.is_optional || value.is_some()).then_some(bound)
}

/// The variable that an expression begins with, as `order` in `order["total"]`.
fn root_of(expression: Node) -> Option<Node> {
    expression.descendants().find(|it| it.is(Kind::Name) && it.role() != Role::Callee)
}

/// Whether the function around a call has the name before it, or the file has it at its top.
fn is_in_scope(name: &str, call: Node) -> bool {
    let is_it = |it: Node| it.is(Kind::Name) && it.text() == name && it.end() <= call.start();
    let scope = call.ancestors().filter(|it| matches!(it.kind(), Kind::Function | Kind::Lambda)).last();
    let is_at_the_top = |it: Node| match it.kind() {
        Kind::Import => tokens(it.text()).contains(&name),
        _ => it.is(Kind::Assign) && it.child(Role::Target).is_some_and(|it| it.text() == name),
    };
    scope.is_some_and(|it| it.descendants().any(is_it)) || call.tree().root().children().any(is_at_the_top)
}
