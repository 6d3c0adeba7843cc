//! A package's test script, as the steps that `&&` joins. A shell runs each step as it is written.

use regreen_core::RunnerChoice;
use serde_json::Value as Json;

/// Begins the lines with which a script says how far it is.
pub(super) const MARK: &str = "regreen: ";
const DEEPEST_SCRIPT: usize = 6;
const MANAGERS: [&str; 3] = ["npm", "pnpm", "yarn"];
const NO_TESTS: &str = "no test specified";
/// A program or a script with one of these words in its name only reads the code.
const CHECKS: &str = "lint eslint jshint tslint standard xo prettier biome oxlint format check typecheck tsd";
const RUNNERS: [(&str, RunnerChoice); 6] = [
    ("vitest", RunnerChoice::Vitest),
    ("jest", RunnerChoice::Jest),
    ("mocha", RunnerChoice::Mocha),
    ("_mocha", RunnerChoice::Mocha),
    ("cucumber-js", RunnerChoice::Cucumber),
    ("--test", RunnerChoice::Node),
];

#[derive(Default)]
pub(super) struct Script {
    pub steps: Vec<Step>,
}

pub(super) struct Step {
    pub text: String,
    /// Nothing rests on it, so the script goes on when it fails.
    pub is_a_check: bool,
    /// The scripts that it lies in, outermost first. Each has a shell of its own, and a number for that.
    within: Vec<(usize, String)>,
}

/// Follows `npm run` into the package's other scripts, which saves a start of npm for each.
struct Reader<'r> {
    manifest: &'r Json,
    has_members: bool,
    within: Vec<(usize, String)>,
    shells: usize,
    steps: Vec<Step>,
}

impl Script {
    /// It has no steps where the package has no such script.
    pub fn of(manifest: &Json, name: &str, has_members: bool) -> Self {
        let mut reader = Reader { manifest, has_members, within: Vec::new(), shells: 0, steps: Vec::new() };
        if manifest["scripts"][name].as_str().is_some_and(|it| !it.contains(NO_TESTS)) {
            reader.add_with_hooks(name, "", false);
        }
        Self { steps: reader.steps }
    }

    /// One command, left whole to the shell.
    pub fn of_one(text: &str) -> Self {
        Self { steps: vec![Step { text: text.into(), is_a_check: false, within: Vec::new() }] }
    }

    /// For `sh`: the steps that are wanted, each after a line with its number. `None` if none is.
    pub fn for_the_shell(&self, is_wanted: impl Fn(usize, &Step) -> bool) -> Option<String> {
        let (mut text, mut open) = (String::from(":"), &[][..]);
        let mut wanted = self.steps.iter().enumerate().filter(|(at, step)| is_wanted(*at, step)).peekable();
        wanted.peek()?;
        for (at, step) in wanted {
            let common = open.iter().zip(&step.within).take_while(|(a, b)| a == b).count();
            text += &" )".repeat(open.len() - common);
            for (_, name) in &step.within[common..] {
                text += &format!(" && ( export npm_lifecycle_event={}", quoted(name));
            }
            open = &step.within;
            let run = format!("eval {}", quoted(&step.text));
            text += &format!(" && printf '\\n{MARK}step {at}\\n' && ");
            text += &if step.is_a_check {
                format!("{{ ( {run} ) || printf '\\n{MARK}failed\\n'; }}")
            } else {
                run
            };
        }
        Some(text + &" )".repeat(open.len()))
    }
}

impl Step {
    /// The runner that its words name. This is a hint: only running it shows what it starts.
    pub fn runner(&self) -> Option<RunnerChoice> {
        runner_in(&self.text)
    }
}

pub(super) fn runner_in(text: &str) -> Option<RunnerChoice> {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.iter().enumerate().find_map(|(at, word)| {
        let name = word.rsplit('/').next()?.split('.').next()?;
        let is_a_program = !word.contains('/') || word.contains("node_modules/");
        let is_a_script = at > 0 && words[at - 1] == "run";
        RUNNERS.iter().find(|it| it.0 == name && is_a_program && !is_a_script).map(|it| it.1)
    })
}

impl Reader<'_> {
    fn add_with_hooks(&mut self, name: &str, arguments: &str, is_a_check: bool) {
        let is_a_check = is_a_check || names_a_check(name);
        for (name, arguments) in
            [(format!("pre{name}"), ""), (name.into(), arguments), (format!("post{name}"), "")]
        {
            let Some(text) = self.manifest["scripts"][&name].as_str() else { continue };
            self.shells += 1;
            self.within.push((self.shells, name));
            for step in joined_by_and(&format!("{text} {arguments}")) {
                self.add(step.trim(), is_a_check);
            }
            self.within.pop();
        }
    }

    fn add(&mut self, step: &str, is_a_check: bool) {
        let words: Vec<&str> = step.split_whitespace().collect();
        if words.is_empty() || (self.has_members && only_tests_the_members(&words)) {
            return;
        }
        let (call, arguments) = step.split_once(" -- ").unwrap_or((step, ""));
        let is_plain = self.within.len() < DEEPEST_SCRIPT && !step.contains(['|', '&', ';', '<', '>', '\n']);
        let called = script_called(call).filter(|it| is_plain && self.manifest["scripts"][it].is_string());
        if let Some(name) = called {
            return self.add_with_hooks(name, arguments, is_a_check);
        }
        let runner = runner_in(step);
        // A manager that only finds the runner need not be installed where the tests run.
        let text = match words[..] {
            ["pnpm" | "yarn" | "npx", program, ..] if runner_in(program).is_some() => {
                step[words[0].len()..].trim_start()
            }
            _ => step,
        };
        let is_a_check = runner.is_none() && (is_a_check || only_checks(&words));
        self.steps.push(Step { text: text.into(), is_a_check, within: self.within.clone() });
    }
}

fn script_called(step: &str) -> Option<&str> {
    let words: Vec<&str> =
        step.split_whitespace().filter(|it| !["-s", "--silent", "--if-present"].contains(it)).collect();
    match words[..] {
        [manager, "run" | "run-script", name] if MANAGERS.contains(&manager) => Some(name),
        ["npm", name @ "test"] | ["pnpm" | "yarn", name] | ["node", "--run", name] => Some(name),
        _ => None,
    }
}

/// Each member's own script is run anyway. These tools need a cache or a daemon, or leave out members that are red.
fn only_tests_the_members(words: &[&str]) -> bool {
    let rest: Vec<&str> = words.iter().copied().filter(|it| !["run", "--if-present"].contains(it)).collect();
    matches!(
        rest[..],
        ["turbo" | "lerna", "test", ..]
            | ["nx", "run-many", "-t", "test"]
            | ["npm" | "pnpm", "test", "--workspaces" | "-ws" | "-r" | "--recursive"]
            | ["npm" | "pnpm", "--workspaces" | "-ws" | "-r" | "--recursive", "test"]
            | ["yarn", "workspaces", .., "test"]
    )
}

fn only_checks(words: &[&str]) -> bool {
    let is_a_wrapper = |word: &&&str| {
        word.contains('=') || ["npx", "cross-env", "run"].contains(word) || MANAGERS.contains(word)
    };
    let program = words.iter().find(|word| !is_a_wrapper(word)).copied().unwrap_or_default();
    names_a_check(program.rsplit('/').next().unwrap_or_default()) || words.contains(&"--noEmit")
}

fn names_a_check(name: &str) -> bool {
    name.split(|c: char| !c.is_alphanumeric()).any(|word| CHECKS.split(' ').any(|it| it == word))
}

/// The parts of a plain list `a && b`. Any other command is one part.
fn joined_by_and(text: &str) -> Vec<&str> {
    let (bytes, mut parts) = (text.as_bytes(), Vec::new());
    let (mut start, mut at, mut depth, mut quote) = (0, 0, 0, None);
    while at < bytes.len() {
        let (byte, next) = (bytes[at], bytes.get(at + 1).copied());
        match (quote, byte) {
            (Some(open), _) if byte == open => quote = None,
            (None | Some(b'"' | b'`'), b'\\') => at += 1,
            (Some(_), _) => {}
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (None, b'(') => depth += 1,
            (None, b')') => depth -= 1,
            _ if depth != 0 => {}
            (None, b'&') if next == Some(b'&') => {
                parts.push(&text[start..at]);
                (start, at) = (at + 2, at + 1);
            }
            (None, b'&') if at > 0 && bytes[at - 1] == b'>' => {}
            (None, b'|') if next != Some(b'|') => {}
            (None, b'&' | b'|' | b';' | b'\n' | b'#') => return vec![text],
            _ => {}
        }
        at += 1;
    }
    parts.push(&text[start..]);
    parts
}

pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn steps(scripts: Json) -> Vec<String> {
        let script = Script::of(&json!({ "scripts": scripts }), "test", true);
        script
            .steps
            .iter()
            .map(|it| format!("{}{}", if it.is_a_check { "? " } else { "" }, it.text))
            .collect()
    }

    #[test]
    fn every_part_is_a_step_and_checks_are_told_from_builds() {
        let scripts = json!({
            "pretest": "npm run build && npm run lint", "prebuild": "rimraf lib", "build": "tsup --format cjs",
            "lint": "node style.js", "test": "tsc --noEmit && yarn unit && npm run unit -- b && pnpm vitest run",
            "unit": "TZ=UTC mocha --check-leaks", "posttest": "npx eslint .",
        });
        let expected = [
            "rimraf lib",
            "tsup --format cjs",
            "? node style.js",
            "? tsc --noEmit",
            "TZ=UTC mocha --check-leaks",
            "TZ=UTC mocha --check-leaks b",
            "vitest run",
            "? npx eslint .",
        ];
        assert_eq!(steps(scripts), expected);
    }

    #[test]
    fn only_a_plain_list_is_taken_apart() {
        assert_eq!(joined_by_and("a '&&' $(b && c) 2>&1 | d&&e"), ["a '&&' $(b && c) 2>&1 | d", "e"]);
        for whole in ["a && b || c", "a; b && c", "a & b && c", "if a && b; then c; fi", r"a \&\& b"] {
            assert_eq!(joined_by_and(whole), [whole]);
        }
    }

    #[test]
    fn a_placeholder_and_a_call_of_the_members_are_no_steps() {
        assert!(steps(json!({ "test": "echo \"Error: no test specified\" && exit 1" })).is_empty());
        assert_eq!(steps(json!({ "test": "npm test --workspaces && mocha" })), ["mocha"]);
        assert_eq!(steps(json!({ "test": "npm run unit --workspaces" })), ["npm run unit --workspaces"]);
    }

    #[test]
    fn the_shell_goes_on_after_a_check_alone_and_gives_each_script_its_own_folder() {
        let scripts = json!({ "scripts": {
            "test": "npm run lint && npm run away && echo \"it's $npm_lifecycle_event\" $PWD && false && echo late",
            "lint": "exit 1", "away": "cd /usr && pwd",
        } });
        let text = Script::of(&scripts, "test", false).for_the_shell(|_, _| true).unwrap();
        let done = std::process::Command::new("sh").args(["-c", &text]).current_dir("/").output().unwrap();
        let said = String::from_utf8(done.stdout).unwrap();
        let lines: Vec<&str> = said.lines().filter(|it| !it.is_empty() && !it.contains("step")).collect();
        assert_eq!((lines, done.status.code()), (vec!["regreen: failed", "/usr", "it's test /"], Some(1)));
    }
}
