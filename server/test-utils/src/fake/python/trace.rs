//! What is recorded while code runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use regreen_core::{Lines, Place, Scope, TypeInfo};

use super::{Names, Outcome, STOPPED, Value, fail, methods};

/// Of one test.
#[derive(Default)]
pub(crate) struct Trace {
    pub lines: Lines,
    pub steps: u64,
    /// As in [`regreen_core::Observed::calls`].
    pub calls: BTreeSet<(String, u32, String, u32)>,
    most_steps: u64,
    test_file: String,
    /// How many lines of that file have begun.
    clock: u64,
}

/// A call to a function, with all its arguments as code.
pub(crate) struct Entered {
    pub place: Place,
    pub arguments: Vec<String>,
    pub is_from_another_file: bool,
}

/// As in [`regreen_core::Observation`].
#[derive(Default)]
pub(crate) struct Variables {
    pub scopes: HashMap<String, BTreeMap<u32, Scope>>,
    pub types: HashMap<String, TypeInfo>,
}

impl Trace {
    pub fn new(test_file: &str, most_steps: u64) -> Self {
        Self { test_file: test_file.into(), most_steps, ..Self::default() }
    }

    pub(super) fn step(&mut self, file: &str, line: u32) -> Outcome<()> {
        self.steps += 1;
        self.clock += u64::from(file == self.test_file);
        self.lines.entry(file.into()).or_default().insert(line, self.clock);
        if self.steps > self.most_steps { fail(STOPPED, "the test did not finish in time") } else { Ok(()) }
    }
}

impl Variables {
    pub(super) fn note(&mut self, file: &str, first_line: u32, names: &Names) {
        let scope = self.scopes.entry(file.into()).or_default().entry(first_line).or_default();
        for (name, value) in names {
            let values = std::iter::successors(Some(value.clone()), Value::first_element);
            for (depth, value) in values.take(3).enumerate() {
                let key = value.type_name().to_owned();
                self.types.entry(key.clone()).or_insert_with(|| type_of(&value));
                let seen = scope.entry(format!("{name}{}", "[]".repeat(depth))).or_default();
                if !seen.contains(&key) {
                    seen.push(key);
                }
            }
        }
        let method = Value::Builtin("len");
        self.types.entry(method.type_name().into()).or_insert_with(|| type_of(&method));
    }
}

fn type_of(value: &Value) -> TypeInfo {
    let member = |name: &&str| (name.to_string(), vec![Value::Builtin("len").type_name().to_owned()]);
    TypeInfo { shape: value.shape(), members: methods::of(value).iter().map(member).collect() }
}
