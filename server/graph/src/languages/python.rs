//! Python's imports. `sys.path` is not known, so a top-level module is the nearest that could be on it.

use regreen_syntax::{Grammar, PYTHON};
use tree_sitter::Node;

use super::{Habits, Namespace, PLAIN, Rules, parts};
use crate::catalog::Reader;
use crate::facts::{FILE, Facts, ScopeId};
use crate::marks::{Form, Marks, Span};
use crate::paths::{closeness, folder_of, folders_above, is_within, name_of};

const SOURCE_FOLDERS: &[&str] = &["src", "lib", "python"];
const STANDARD_LIBRARY: &str = "\
    abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 cProfile calendar cgi \
    cmath cmd code codecs codeop collections colorsys compileall concurrent configparser contextlib \
    contextvars copy copyreg csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils \
    doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions \
    ftplib functools gc getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http \
    imaplib imp importlib inspect io ipaddress itertools json keyword linecache locale logging lzma \
    mailbox marshal math mimetypes mmap modulefinder msvcrt multiprocessing netrc ntpath numbers \
    operator optparse os pathlib pdb pickle pickletools pkgutil platform plistlib poplib posix posixpath \
    pprint profile pstats pty pwd py_compile pyclbr pydoc queue quopri random re readline reprlib \
    resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site smtplib \
    socket socketserver sqlite3 ssl stat statistics string stringprep struct subprocess symtable sys \
    sysconfig syslog tabnanny tarfile tempfile termios textwrap threading time timeit tkinter token \
    tokenize tomllib trace traceback tracemalloc tty turtle types typing unicodedata unittest urllib \
    uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xml xmlrpc zipapp zipfile \
    zipimport zlib zoneinfo";

pub(super) struct Python;

impl Rules for Python {
    fn habits(&self) -> &'static Habits {
        &Habits {
            runs_in_order: true,
            hoists_variables: true,
            has_fixtures: true,
            inherits_tests: true,
            names_test_classes: true,
            receivers: &["self", "cls"],
            wrappers: &["Optional", "Union", "Type", "type", "ClassVar", "Final", "Annotated"],
            collections: &[
                "list",
                "List",
                "set",
                "Set",
                "frozenset",
                "deque",
                "Sequence",
                "Iterable",
                "Iterator",
                "Collection",
                "Generator",
            ],
            ..PLAIN
        }
    }

    fn queries(&self, _: Grammar) -> &'static [&'static str] {
        &[include_str!("../../../../queries/python/tags.scm")]
    }

    fn mark(&self, statement: Node, marks: &mut Marks) {
        if statement.kind() == "string" {
            return mark_quoted_type(statement, marks);
        }
        marks.ignore(statement);
        let from = statement
            .child_by_field_name("module_name")
            .and_then(|module| mark_module(module, marks))
            .map(|(_, last)| last);
        for imported in statement.children_by_field_name("name", &mut statement.walk()) {
            let name = imported.child_by_field_name("name").unwrap_or(imported);
            let alias = imported.child_by_field_name("alias").map(Span::of);
            let (first, last) = match from {
                Some(from) => (Span::of(name), marks.import_member(from, Span::of(name))),
                None => mark_module(name, marks).unwrap_or_default(),
            };
            marks.alias(alias.unwrap_or(first), if alias.is_some() { last } else { first });
        }
        marks
            .wildcards
            .extend(from.filter(|_| parts(statement).iter().any(|part| part.kind() == "wildcard_import")));
    }

    fn module<'g>(
        &self,
        reader: &mut Reader<'g>,
        from: &'g Facts,
        _: ScopeId,
        specifier: &str,
    ) -> Option<Namespace<'g>> {
        let absolute = specifier.trim_start_matches('.');
        let mut names = absolute.split('.').filter(|name| !name.is_empty());
        let top = match specifier.len() - absolute.len() {
            0 => top_level(reader, from, names.next()?)?,
            dots => package_at(reader, folders_above(&from.path).nth(dots - 1)?),
        };
        names.try_fold(top, |parent, name| self.submodule(reader, parent, name))
    }

    fn submodule<'g>(
        &self,
        reader: &mut Reader<'g>,
        parent: Namespace<'g>,
        name: &str,
    ) -> Option<Namespace<'g>> {
        let folder = match parent {
            Namespace::Scope(file, _) => file.path.as_str().strip_suffix("/__init__.py")?,
            Namespace::Folder(folder) | Namespace::Package(folder) => folder.as_str(),
        };
        let path = format!("{folder}/{name}");
        let file = reader.file(&format!("{path}/__init__.py")).or_else(|| reader.file(&format!("{path}.py")));
        match file {
            Some(file) => Some(Namespace::Scope(file, FILE)),
            None => {
                reader.stems(name).any(|stem| stem == path).then(|| Namespace::Folder(path.as_str().into()))
            }
        }
    }

    fn is_implicit(&self, method: &str) -> bool {
        (method.starts_with("__") && method.ends_with("__"))
            || ["setUp", "setup_", "tearDown"].iter().any(|start| method.starts_with(start))
    }

    fn import_statement(&self, reader: &mut Reader, defining: &Facts, name: &str) -> Option<String> {
        let module = defining.path.as_str().strip_suffix(".py")?;
        let module = module.strip_suffix("/__init__").unwrap_or(module);
        let top = folders_above(module).find(|folder| !is_package(reader, folder))?;
        Some(format!("from {} import {name}", module[top.len() + 1..].replace('/', ".")))
    }
}

/// `"Cart"`, `"shop.Cart | None"` or `"list[Cart]"`: the first name, if it has arguments, applies to any of the
/// others. Else it is any of them all.
fn mark_quoted_type(string: Node, marks: &mut Marks) {
    let Some(content) = parts(string).into_iter().find(|part| part.kind() == "string_content").map(Span::of)
    else {
        return;
    };
    let (text, mut names) = (marks.text_of(content), Vec::<Span>::new());
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    for word in words.take_while(|word| *word != "Literal") {
        let at = word.as_ptr() as usize - text.as_ptr() as usize;
        let span = Span { start: content.start + at as u32, end: content.start + (at + word.len()) as u32 };
        let receiver = names.pop_if(|_| text[..at].ends_with('.'));
        names.push(marks.found(
            span,
            receiver.map_or(Form::Name(word.into()), |receiver| Form::Member(Some(receiver), word.into())),
        ));
    }
    let generic = names
        .first()
        .copied()
        .filter(|first| names.len() > 1 && text[(first.end - content.start) as usize..].starts_with('['));
    let others = names.into_iter().skip(usize::from(generic.is_some()));
    if let Some(any) = others.reduce(|first, next| marks.found(first.joined(next), Form::Either(first, next)))
    {
        marks.found(Span::of(string), generic.map_or(Form::Same(any), |generic| Form::Generic(generic, any)));
    }
}

/// Marks `.`, `.a` and `.a.b` in `.a.b`. Returns the first name's span and the last.
fn mark_module(module: Node, marks: &mut Marks) -> Option<(Span, Span)> {
    let (dots, names) = match parts(module)[..] {
        [dots] if module.kind() == "relative_import" => (Some(dots), Vec::new()),
        [dots, names] if module.kind() == "relative_import" => (Some(dots), parts(names)),
        _ => (None, parts(module)),
    };
    let mut specifier = dots.map_or(String::new(), |dots| marks.text_of(Span::of(dots)).replace(' ', ""));
    let mut spans: Vec<Span> = Vec::new();
    spans.extend(dots.map(|dots| marks.form(Span::of(dots), Form::Module(specifier.as_str().into()))));
    for name in names.into_iter().map(Span::of) {
        specifier += marks.text_of(name);
        spans.push(marks.import(name, Form::Module(specifier.as_str().into())));
        specifier += ".";
    }
    Some((*spans.first()?, *spans.last()?))
}

fn is_package(reader: &mut Reader, folder: &str) -> bool {
    reader.file(&format!("{folder}/__init__.py")).is_some()
}

fn package_at<'g>(reader: &mut Reader<'g>, folder: &str) -> Namespace<'g> {
    let file = reader.file(&format!("{folder}/__init__.py"));
    file.map_or_else(|| Namespace::Folder(folder.into()), |file| Namespace::Scope(file, FILE))
}

/// The likeliest first: a module or package in a folder above, a package elsewhere, a plain folder above, and a
/// module elsewhere. Only the first can hide the standard library.
fn top_level<'g>(reader: &mut Reader<'g>, from: &'g Facts, name: &str) -> Option<Namespace<'g>> {
    let is_above = |path: &&str| {
        let parent = folder_of(path);
        is_within(&from.path, parent)
            || (SOURCE_FOLDERS.contains(&name_of(parent)) && is_within(&from.path, folder_of(parent)))
    };
    let (above, elsewhere): (Vec<&str>, Vec<&str>) = reader.stems(name).partition(is_above);
    let mut nearest = |paths: &[&str], open: &dyn Fn(&mut Reader<'g>, &str) -> Option<Namespace<'g>>| {
        let mut paths = paths.to_vec();
        paths.sort_by_cached_key(|path| std::cmp::Reverse(closeness(folder_of(path), &from.path)));
        paths.into_iter().find_map(|path| open(reader, path).filter(|_| !is_package(reader, folder_of(path))))
    };
    let file =
        |reader: &mut Reader<'g>, path: String| reader.file(&path).map(|file| Namespace::Scope(file, FILE));
    let package = |reader: &mut Reader<'g>, path: &str| file(reader, format!("{path}/__init__.py"));
    let module = |reader: &mut Reader<'g>, path: &str| file(reader, format!("{path}.py"));
    let found = nearest(&above, &|reader, path| package(reader, path).or_else(|| module(reader, path)));
    if found.is_some() || STANDARD_LIBRARY.split(' ').any(|module| module == name) {
        return found;
    }
    nearest(&elsewhere, &package)
        .or_else(|| nearest(&above, &|_, path| Some(Namespace::Folder(path.into()))))
        .or_else(|| {
            nearest(&elsewhere, &|reader, path| module(reader, path).filter(|_| !is_for_tests(path, from)))
        })
}

/// Judged by the part of its path that `from` does not share.
fn is_for_tests(module: &str, from: &Facts) -> bool {
    PYTHON.is_test_path(module.splitn(closeness(module, &from.path) + 1, '/').last().unwrap_or_default())
}
