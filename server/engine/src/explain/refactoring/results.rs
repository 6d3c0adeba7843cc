//! A function that gives further results, and the calls that still take the old number apart.

use regreen_audit::FileChange;
use regreen_backend::conventions::{is_an_error_value, results_in};
use regreen_syntax::{Edit, Kind, Node, Role};

use super::super::probe::Prober;
use super::calls::{Calls, rewritten_functions};
use super::{Unfinished, Way};

pub(super) fn unfinished(prober: &Prober, files: &[FileChange]) -> Vec<Unfinished> {
    let of_a_file = |file: &FileChange| {
        Vec::from_iter(
            rewritten_functions(file).into_iter().filter_map(|it| with_more_results(prober, &file.path, it)),
        )
    };
    files.iter().flat_map(of_a_file).collect()
}

fn with_more_results(prober: &Prober, path: &str, functions: [Node; 2]) -> Option<Unfinished> {
    let [old, new] = functions.map(|function| {
        let last =
            function.child(Role::Body).and_then(|it| it.children().last()).filter(|it| it.is(Kind::Return));
        last.map(|it| results_in(path, it.text().trim_start_matches("return").trim_end_matches(';')))
            .unwrap_or_default()
    });
    if old.is_empty() || new.len() <= old.len() {
        return None;
    }
    let mut added = Vec::from_iter((0..new.len()).filter(|at| !old.contains(&new[*at])));
    let mut way = Way::default();
    if added.len() != new.len() - old.len() {
        way.doubt = Some("the function's other results have changed too".into());
        added = Vec::from_iter(old.len()..new.len());
    }
    let Calls { all, line, names } = Calls::of(prober, path, functions[1])?;
    for (source, id) in all {
        let (call, place) =
            (source.tree.node(id), format!("{}:{}", source.path, source.tree.node(id).line()));
        let assignment = call.ancestors().find(|it| it.kind().is_step()).filter(|it| it.is(Kind::Assign));
        let is_its_value =
            |it: &Node| it.child(Role::Value).is_some_and(|it| it.text().ends_with(call.text()));
        let Some(target) = assignment.filter(is_its_value).and_then(|it| it.child(Role::Target)) else {
            way.doubt.get_or_insert(format!("it leaves the call at {place} as it is"));
            continue;
        };
        let mut taken = results_in(path, target.text());
        if taken.len() == old.len() {
            added.iter().for_each(|at| taken.insert(*at, "_"));
            let [open, close] = if target.text().starts_with('(') { ["(", ")"] } else { ["", ""] };
            way.edits.push((
                source.clone(),
                Edit::replace(target.range(), format!("{open}{}{close}", taken.join(", "))),
            ));
            if added.iter().any(|at| is_an_error_value(new[*at])) {
                way.doubt = Some(format!("it drops an error at {place}"));
            }
        }
    }
    let what = format!("gives `{}` a further result", functions[1].symbol());
    Some(Unfinished { what, file: path.into(), line, names, ways: vec![way] })
}
