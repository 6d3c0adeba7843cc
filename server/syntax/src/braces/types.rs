//! The shape of a value, from its type as it is written.

use crate::{Grammar, Shape};

#[rustfmt::skip]
const NAMES: [(Shape, &str); 8] = [
    (Shape::INT, "int long short Integer Long Short BigInteger bigint int8 int16 int32 int64 uint uint16 uint32 uint64 i8 i16 i32 i64 i128 isize u16 u32 u64 u128 usize"),
    (Shape::FLOAT, "float double Float Double float32 float64 f32 f64"),
    (Shape::NUMBER, "number Number"),
    (Shape::BOOL, "bool boolean Boolean"),
    (Shape::TEXT, "string String str char Character CharSequence StringBuilder rune"),
    (Shape::LIST, "Vec VecDeque List ArrayList LinkedList Deque ArrayDeque Queue Stack Collection Array ReadonlyArray"),
    (Shape::SET, "Set HashSet TreeSet LinkedHashSet BTreeSet"),
    (Shape::MAP, "Map HashMap TreeMap LinkedHashMap BTreeMap Record"),
];

/// With `depth`, that of its elements so many levels down.
pub(super) fn shape(grammar: Grammar, written: &str, depth: usize) -> Shape {
    let written = written.trim_start_matches([':', '&', '*', ' ']).trim_start_matches("mut ").trim();
    let (own, element) = outermost(grammar, written);
    match (depth, element) {
        (0, _) => own,
        _ if own == Shape::TEXT => own,
        (_, element) => element.map_or(Shape::UNKNOWN, |it| shape(grammar, it, depth - 1)),
    }
}

fn outermost(grammar: Grammar, written: &str) -> (Shape, Option<&str>) {
    let after_brackets = || written.split_once(']').map(|(_, rest)| rest);
    if let Some(element) = written.strip_suffix("[]") {
        // Java's arrays have other methods than its lists.
        return (if grammar == Grammar::Java { Shape::TUPLE } else { Shape::LIST }, Some(element));
    }
    match written.strip_prefix('[') {
        Some(_) if grammar == Grammar::Go => return (Shape::LIST, after_brackets()),
        Some(rest) => return (Shape::LIST, rest.split([';', ']']).next()),
        None if written.starts_with("map[") => return (Shape::MAP, after_brackets()),
        None => {}
    }
    let (name, arguments) =
        written.split_once('<').map_or((written, None), |(name, rest)| (name, rest.strip_suffix('>')));
    let name = name.rsplit(['.', ':', ' ']).find(|it| !it.is_empty()).unwrap_or_default();
    match NAMES.iter().find(|(_, names)| names.split(' ').any(|it| it == name)) {
        Some((Shape::MAP, _)) => (Shape::MAP, arguments.and_then(|it| Some(it.split_once(',')?.1))),
        Some((shape, _)) => (*shape, arguments),
        None if ["byte", "u8", "uint8"].contains(&name) => (Shape::INT | Shape::TEXT, None),
        None if name.len() < 2
            || written.contains(['|', '(', '{'])
            || ["var", "any", "Object", "Self"].contains(&name) =>
        {
            (Shape::UNKNOWN, None)
        }
        None => (Shape::OBJECT, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_type_gives_its_shape_and_that_of_its_elements() {
        for (grammar, written, expected) in [
            (Grammar::Rust, "&mut Vec<Vec<f32>>", [Shape::LIST, Shape::LIST, Shape::FLOAT]),
            (Grammar::Go, "map[string][]int", [Shape::MAP, Shape::LIST, Shape::INT]),
            (Grammar::Java, "java.util.List<String>[]", [Shape::TUPLE, Shape::LIST, Shape::TEXT]),
            (Grammar::TypeScript, ": Cart[]", [Shape::LIST, Shape::OBJECT, Shape::UNKNOWN]),
        ] {
            assert_eq!([0, 1, 2].map(|depth| shape(grammar, written, depth)), expected, "{written}");
        }
    }
}
