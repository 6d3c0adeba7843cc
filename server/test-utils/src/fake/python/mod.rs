//! An interpreter for a small part of Python, over the neutral tree.
//!
//! It has numbers, text (with plain f-strings), lists, tuples and dicts, their operators, comprehensions and usual
//! methods; functions at the top of a module; `if`, `for`, `while`, `raise`, `assert` and `global`; imports within
//! the project; and pytest's `raises`, `approx`, `skip` and `fail`. Anything else fails as `Unsupported`.
//! A range or a generator is a list, and an integer has 64 bits.

mod builtins;
mod expressions;
mod imports;
mod methods;
mod operators;
mod sources;
mod statements;
mod trace;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use regreen_core::{Failure, Frame, Place};
use regreen_syntax::{Kind, Node, Role, Tree};

use statements::Flow;

pub(super) use imports::{imports_in, module_name};
pub(super) use sources::{Sources, syntax_error};
pub(super) use trace::{Entered, Trace, Variables};
pub(super) use value::Value;

pub(super) const MOST_STEPS: u64 = 20_000;
pub(super) const STOPPED: &str = "Stopped";
pub(super) const SKIPPED: &str = "Skipped";
/// It keeps the interpreter within a test thread's stack.
const DEEPEST_CALL: usize = 40;

pub(super) type Outcome<T> = Result<T, Box<Failure>>;
type Names = BTreeMap<String, Value>;

pub(super) struct Interpreter<'s> {
    sources: &'s Sources,
    modules: Vec<Module>,
    depth: usize,
    pub trace: Trace,
    /// These two are recorded while they are set.
    pub variables: Option<Variables>,
    pub entered: Option<Vec<Entered>>,
}

struct Module {
    file: String,
    globals: Names,
    is_broken: bool,
    /// Each of these trees holds one function, which takes the place of the module's own.
    swapped: BTreeMap<String, Arc<Tree>>,
}

pub(super) struct Function {
    module: usize,
    name: String,
    /// Its node in the module's tree.
    node: u32,
    /// Each with its default.
    parameters: Vec<(String, Option<Value>)>,
}

/// A running function, or the top of a module.
struct Scope {
    module: usize,
    locals: Option<Names>,
    declared_global: BTreeSet<String>,
    line: u32,
}

#[derive(Default)]
struct Arguments {
    positional: Vec<Value>,
    named: Vec<(String, Value)>,
}

impl<'s> Interpreter<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        let trace = Trace::new("", MOST_STEPS);
        Self { sources, modules: Vec::new(), depth: 0, trace, variables: None, entered: None }
    }

    pub fn call_in(&mut self, module: usize, name: &str) -> Outcome<Value> {
        let scope = Scope::top_of(module);
        let function = self.look_up(name, &scope)?;
        self.call(&function, Arguments::default(), &scope)
    }

    pub fn evaluate_in(&mut self, module: usize, expression: Node) -> Outcome<Value> {
        self.evaluate(expression, &mut Scope::top_of(module))
    }

    pub fn execute_in(&mut self, module: usize, statement: Node) -> Outcome<()> {
        self.execute(statement, &mut Scope::top_of(module)).map(drop)
    }

    /// `None` unless the tree is one function, and the file has been imported and has a function of that name.
    pub fn swap(&mut self, file: &str, name: &str, tree: Tree) -> Option<()> {
        let module = self.modules.iter_mut().find(|module| module.file == file && !module.is_broken)?;
        function_in(&tree, name).and(function_in(self.sources.get(file)?, name))?;
        module.swapped.insert(name.into(), Arc::new(tree));
        Some(())
    }

    /// Those at which a function's statements begin.
    pub fn lines_of(&self, file: &str, name: &str) -> Vec<u32> {
        let swapped = self.modules.iter().filter(|it| it.file == file).find_map(|it| it.swapped.get(name));
        let body =
            swapped.or(self.sources.get(file)).and_then(|tree| function_in(tree, name)?.child(Role::Body));
        let nodes = body.into_iter().flat_map(Node::descendants);
        nodes.filter(|node| node.kind().is_step() && !node.is(Kind::Docstring)).map(Node::line).collect()
    }

    /// Whether it comes from a `raise`, rather than from an operation that went wrong.
    pub fn was_raised(&self, failure: &Failure) -> bool {
        let step = failure.frames.last().and_then(|frame| self.sources.get(&frame.file)?.step_at(frame.line));
        step.is_some_and(|step| step.is(Kind::Raise))
    }

    fn call(&mut self, callee: &Value, arguments: Arguments, caller: &Scope) -> Outcome<Value> {
        match callee {
            Value::Function(function) => self.call_function(function, arguments, caller),
            Value::Builtin(name) => builtins::call(name, &arguments)?.checked(),
            Value::Method(owner, name) if arguments.named.is_empty() => {
                methods::call(owner, name, &arguments.positional)?.checked()
            }
            _ => fail("TypeError", format!("'{}' object cannot be called like this", callee.type_name())),
        }
    }

    fn call_function(
        &mut self,
        function: &Rc<Function>,
        arguments: Arguments,
        caller: &Scope,
    ) -> Outcome<Value> {
        let locals = function.bind(arguments)?;
        let module = &self.modules[function.module];
        let swapped = module.swapped.get(&function.name).cloned();
        let definition = match &swapped {
            Some(tree) => function_in(tree, &function.name),
            None => self.sources.get(&module.file).map(|tree| tree.node(function.node)),
        };
        let definition = definition.expect("a function comes from a tree");
        let (from, file) = (&self.modules[caller.module].file, module.file.clone());
        if caller.line > 0 {
            self.trace.calls.insert((from.clone(), caller.line, file.clone(), definition.line()));
        }
        if let Some(entered) = self.entered.as_mut().filter(|_| locals.values().all(Value::is_data)) {
            entered.push(Entered {
                place: Place { file: file.clone(), name: function.name.clone() },
                arguments: function.parameters.iter().map(|(name, _)| locals[name].repr()).collect(),
                is_from_another_file: caller.module != function.module,
            });
        }
        let mut scope = Scope { locals: Some(locals), ..Scope::top_of(function.module) };
        self.note_variables(&scope, definition.line());
        let flow = self.enter(part(definition, Role::Body)?, &mut scope);
        self.note_variables(&scope, definition.line());
        Ok(if let Flow::Return(value) = flow? { value } else { Value::None })
    }

    /// Runs the body of a function or a module, and adds its frame to a failure that leaves it.
    fn enter(&mut self, body: Node, scope: &mut Scope) -> Outcome<Flow> {
        if self.depth == DEEPEST_CALL {
            return fail("RecursionError", "maximum recursion depth exceeded");
        }
        self.depth += 1;
        let flow = self.execute_all(body, scope);
        self.depth -= 1;
        flow.map_err(|mut failure| {
            failure
                .frames
                .insert(0, Frame { file: self.modules[scope.module].file.clone(), line: scope.line });
            failure
        })
    }

    fn step(&mut self, node: Node, scope: &mut Scope) -> Outcome<()> {
        scope.line = node.line();
        self.trace.step(&self.modules[scope.module].file, scope.line)
    }

    fn note_variables(&mut self, scope: &Scope, first_line: u32) {
        if let (Some(variables), Some(locals)) = (&mut self.variables, &scope.locals) {
            let module = &self.modules[scope.module];
            variables.note(&module.file, 0, &module.globals);
            variables.note(&module.file, first_line, locals);
        }
    }

    fn look_up(&self, name: &str, scope: &Scope) -> Outcome<Value> {
        let local = scope.locals.as_ref().and_then(|locals| locals.get(name));
        let found = local.or(self.modules[scope.module].globals.get(name)).cloned();
        found
            .or_else(|| Value::builtin(name))
            .ok_or_else(|| missing("NameError", name, format!("name '{name}' is not defined")))
    }

    fn bind(&mut self, name: &str, value: Value, scope: &mut Scope) {
        match &mut scope.locals {
            Some(locals) if !scope.declared_global.contains(name) => locals.insert(name.into(), value),
            _ => self.modules[scope.module].globals.insert(name.into(), value),
        };
    }
}

impl Scope {
    fn top_of(module: usize) -> Self {
        Self { module, locals: None, declared_global: BTreeSet::new(), line: 0 }
    }
}

impl Function {
    fn bind(&self, Arguments { positional, named }: Arguments) -> Outcome<Names> {
        let refuse = |problem: String| fail("TypeError", format!("{}() {problem}", self.name));
        let (taken, given) = (self.parameters.len(), positional.len());
        if given > taken {
            return refuse(format!("takes {taken} positional arguments but {given} were given"));
        }
        let mut locals: Names =
            self.parameters.iter().map(|(name, _)| name.clone()).zip(positional).collect();
        for (name, value) in named {
            if !self.parameters.iter().any(|(it, _)| *it == name) || locals.contains_key(&name) {
                return refuse(format!("got an unexpected keyword argument '{name}'"));
            }
            locals.insert(name, value);
        }
        for (name, default) in &self.parameters {
            match locals.get(name).or(default.as_ref()) {
                Some(value) => locals.insert(name.clone(), value.clone()),
                None => return refuse(format!("missing 1 required positional argument: '{name}'")),
            };
        }
        Ok(locals)
    }
}

fn function_in<'t>(tree: &'t Tree, name: &str) -> Option<Node<'t>> {
    let mut functions = tree.root().children().filter(|node| node.is(Kind::Function));
    functions.find(|node| node.child(Role::Name).is_some_and(|it| it.text() == name))
}

fn part(node: Node, role: Role) -> Outcome<Node> {
    node.child(role).map_or_else(|| unsupported(node.text()), Ok)
}

fn failure(kind: &str, message: impl Into<String>) -> Box<Failure> {
    Box::new(Failure { kind: kind.into(), message: message.into(), ..Failure::default() })
}

fn fail<T>(kind: &str, message: impl Into<String>) -> Outcome<T> {
    Err(failure(kind, message))
}

fn missing(kind: &str, name: &str, message: String) -> Box<Failure> {
    let mut failure = failure(kind, message);
    failure.clues.missing_name = Some(name.into());
    failure
}

fn unsupported<T>(code: &str) -> Outcome<T> {
    fail("Unsupported", format!("the fake backend cannot run `{code}`"))
}
