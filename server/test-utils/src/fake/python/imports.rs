//! Import statements, which the neutral tree keeps as text, and finding their modules.

use std::fmt;

use regreen_core::{Cause, below, folder_of, path_in};

use super::{Interpreter, Module, Names, Outcome, Scope, Value, failure, missing};

/// One name that a statement binds.
pub(crate) struct Import<'t> {
    module: &'t str,
    /// `None` for `import module`.
    pub name: Option<&'t str>,
    alias: Option<&'t str>,
}

pub(crate) fn imports_in(statement: &str) -> Vec<Import<'_>> {
    let (head, list) = statement.split_once("import ").unwrap_or_default();
    let from = head.strip_prefix("from ").map(str::trim);
    let mut imports = Vec::new();
    for item in list.trim_matches(['(', ')']).split(',') {
        let mut words = item.split_whitespace();
        if let Some(first) = words.next() {
            imports.push(Import {
                module: from.unwrap_or(first),
                name: from.and(Some(first)),
                alias: words.nth(1),
            });
        }
    }
    imports
}

pub(crate) fn module_name(file: &str) -> String {
    let file = file.strip_prefix("src/").unwrap_or(file);
    file.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".")
}

impl<'t> Import<'t> {
    pub fn bound(&self) -> &'t str {
        self.alias.or(self.name).or(self.module.split('.').next()).unwrap_or_default()
    }
}

impl fmt::Display for Import<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "from {} import {name}", self.module)?,
            None => write!(f, "import {}", self.module)?,
        }
        self.alias.map_or(Ok(()), |alias| write!(f, " as {alias}"))
    }
}

impl Interpreter<'_> {
    /// Runs a file unless it has run, and gives its module's number. A package's file need not exist.
    pub fn load(&mut self, file: &str) -> Outcome<usize> {
        if let Some(known) = self.modules.iter().position(|it| it.file == file && !it.is_broken) {
            return Ok(known);
        }
        let tree = self.sources.get(file);
        if let Some(line) = self.sources.syntax_error_in(file) {
            let mut failure = failure("SyntaxError", format!("invalid syntax ({file}, line {line})"));
            failure.cause =
                Some(Cause::SyntaxError { file: file.into(), line, message: "invalid syntax".into() });
            return Err(failure);
        }
        let number = self.modules.len();
        self.modules.push(Module {
            file: file.into(),
            globals: Names::new(),
            is_broken: false,
            swapped: [].into(),
        });
        if let Some(tree) = tree {
            let ran = self.enter(tree.root(), &mut Scope::top_of(number));
            self.modules[number].is_broken = ran.is_err();
            ran?;
        }
        Ok(number)
    }

    pub(super) fn import(&mut self, import: &Import, scope: &mut Scope) -> Outcome<()> {
        let module = self.module(import.module, scope)?;
        let value = match (import.name, &module) {
            (None, _) if import.alias.is_none() => self.module(import.bound(), scope)?,
            (None, _) => module,
            (Some("*"), Value::Module(number)) => {
                for (name, value) in self.modules[*number].globals.clone() {
                    self.bind(&name, value, scope);
                }
                return Ok(());
            }
            (Some(name), _) => {
                let submodule =
                    format!("{}.{name}", import.module.strip_suffix('.').unwrap_or(import.module));
                match self.member(module, name) {
                    Ok(value) => value,
                    Err(_) if self.file_of(&submodule, scope).is_some() => self.module(&submodule, scope)?,
                    Err(_) => {
                        let message = format!("cannot import name '{name}' from '{}'", import.module);
                        return Err(missing("ImportError", name, message));
                    }
                }
            }
        };
        self.bind(import.bound(), value, scope);
        Ok(())
    }

    fn module(&mut self, name: &str, scope: &Scope) -> Outcome<Value> {
        if name == "pytest" {
            return Ok(Value::Pytest);
        }
        let Some(file) = self.file_of(name, scope) else {
            let mut failure = failure("ModuleNotFoundError", format!("No module named '{name}'"));
            if self.file_of(name.split('.').next().unwrap_or(name), scope).is_none() {
                failure.cause = Some(Cause::MissingPackage { name: name.into() });
            }
            return Err(failure);
        };
        let Some((package, last)) = name.rsplit_once('.').filter(|_| !name.starts_with('.')) else {
            return self.load(&file).map(Value::Module);
        };
        let package = self.module(package, scope)?;
        let module = Value::Module(self.load(&file)?);
        if let Value::Module(package) = package {
            self.modules[package].globals.entry(last.into()).or_insert(module.clone());
        }
        Ok(module)
    }

    fn file_of(&self, name: &str, scope: &Scope) -> Option<String> {
        let beside = folder_of(&self.modules[scope.module].file);
        let absolute = name.trim_start_matches('.');
        let roots = match name.len() - absolute.len() {
            0 => vec!["", "src", beside],
            dots => vec![(1..dots).fold(beside, |folder, _| folder_of(folder))],
        };
        roots.into_iter().find_map(|root| {
            let stem = path_in(root, &absolute.replace('.', "/"));
            let stem = stem.trim_end_matches('/');
            let is_a_package = self.sources.paths().any(|path| below(path, stem).is_some());
            let file = format!("{stem}.py");
            if self.sources.get(&file).is_some() {
                Some(file)
            } else {
                is_a_package.then(|| path_in(stem, "__init__.py"))
            }
        })
    }
}
