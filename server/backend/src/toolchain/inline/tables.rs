//! The rows of a table that a test runs through, as what each name stands for.

use regreen_syntax::{Kind, Node, Role};

#[derive(Default)]
pub(crate) struct Row {
    /// Each name or field, with its cell.
    pub cells: Vec<(String, String)>,
    /// The names that the loop binds. None may be left once the cells are filled in.
    pub bound: Vec<String>,
}

/// `None` unless the loop or the callback runs through a table that is written out.
pub(super) fn rows(over: Node) -> Option<Vec<Row>> {
    let (table, pattern) = match over.is(Kind::For) {
        true => (over.child(Role::Iterable)?, over.child(Role::Target)?),
        false => {
            let (callee, parameters) =
                (over.parent()?.parent()?.child(Role::Callee)?, over.child(Role::Parameters)?);
            let first = parameters.children().next()?;
            match callee.child(Role::Callee).filter(|it| it.text().ends_with(".each")) {
                Some(_) => (
                    *callee.arguments().first()?,
                    if first.next_sibling().is_some() { parameters } else { first },
                ),
                None => (callee.child(Role::Object).filter(|_| callee.text().ends_with(".forEach"))?, first),
            }
        }
    };
    let table = written_out(table)?;
    let bound: Vec<String> =
        pattern.descendants().filter(|it| it.is(Kind::Name)).map(|it| it.text().into()).collect();
    let is_go = over.is(Kind::For) && over.text().split('\n').next()?.contains(" range ");
    let (names, fields) = if is_go {
        (&bound[bound.len().checked_sub(1)?..], fields_of(table))
    } else {
        (&bound[..], Vec::new())
    };
    let row = |entry: Node| {
        let entry = entry.children().last().filter(|_| entry.is(Kind::Pair)).unwrap_or(entry);
        let cell = |(at, it): (usize, Node)| {
            let keyed = it.children().next().zip(it.children().last()).filter(|_| it.is(Kind::Pair));
            let name = match (names, keyed) {
                ([whole], Some((key, _))) if !pattern.text().starts_with('{') => {
                    format!("{whole}.{}", key.text())
                }
                ([whole], None) => {
                    fields.get(at).map_or(format!("{whole}[{at}]"), |field| format!("{whole}.{field}"))
                }
                (_, Some((key, _))) => key.text().into(),
                (_, None) => names.get(at)?.clone(),
            };
            Some((name, keyed.map_or(it, |(_, value)| value).text().to_owned()))
        };
        let mut cells: Vec<_> = items(entry).into_iter().enumerate().filter_map(cell).collect();
        cells.extend(
            names
                .first()
                .filter(|_| names.len() == 1 && !(is_go && entry.text().starts_with('{')))
                .map(|it| (it.clone(), entry.text().into())),
        );
        Row { cells, bound: bound.clone() }
    };
    Some(items(table).into_iter().map(row).collect())
}

pub(super) fn items(list: Node) -> Vec<Node> {
    match list.kind() {
        Kind::Call if ["vec!", "Arrays.asList(", "List.of("].iter().any(|it| list.text().starts_with(it)) => {
            list.arguments()
        }
        Kind::List | Kind::Tuple | Kind::Map | Kind::Other => {
            list.children().filter(|it| !it.is(Kind::Type)).collect()
        }
        _ => Vec::new(),
    }
}

fn written_out(table: Node) -> Option<Node> {
    match table.kind() {
        Kind::Unary => written_out(table.children().last()?),
        Kind::Call if table.text().ends_with("iter()") => {
            written_out(table.child(Role::Callee)?.child(Role::Object)?)
        }
        Kind::Name => {
            let sets_it = |it: &Node| {
                it.is(Kind::Assign) && it.child(Role::Target).is_some_and(|it| it.text() == table.text())
            };
            let set = table
                .ancestors()
                .filter(|it| matches!(it.kind(), Kind::Block | Kind::File))
                .find_map(|it| it.children().find(sets_it))?;
            set.child(Role::Value).filter(|it| !it.is(Kind::Name)).and_then(written_out)
        }
        _ => (!items(table).is_empty()).then_some(table),
    }
}

/// Those of the struct that a Go table holds, in their order.
fn fields_of(table: Node) -> Vec<String> {
    let written = table.child(Role::Type).map_or("", Node::text);
    let named = format!("type {} struct", written.rsplit([']', '*']).next().unwrap_or_default());
    let declared = written.split_once("struct").or_else(|| table.tree().text().split_once(&named));
    let inside =
        declared.and_then(|(_, it)| it.split_once('{')).map_or(String::new(), |(_, it)| it.replace("{}", ""));
    let lines = inside
        .split('}')
        .next()
        .unwrap_or_default()
        .split(['\n', ';'])
        .map(|it| it.split("//").next().unwrap_or_default());
    let names = lines.flat_map(|line| line.split(',').filter_map(|it| it.split_whitespace().next()));
    names.map(String::from).collect()
}
