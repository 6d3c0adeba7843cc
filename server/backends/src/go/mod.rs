//! `go test`.

mod cache;
mod events;
mod harness;
mod sites;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, Once};
use std::time::Duration;

use regex::Regex;
use regreen_backend::{
    Call, Dialect, End, Harness, MOST_RERUNS, Runner, Session, Toolchain, WorkDir, program,
};
use regreen_core::{Cancel, Error, Result, below, folder_of, locked, parts, path_in};
use regreen_sandbox::output_of;
use regreen_workspace::Workspace;

use events::Events;

/// A panic ends its package's run, and one fault may make most tests panic. Each further run is quick.
const MOST_PANICS: usize = 400;

pub(crate) struct Go {
    program: PathBuf,
    version: String,
    root: PathBuf,
    modules: PathBuf,
    cache: PathBuf,
    /// The build tags that the named test needs, and the user's own arguments.
    arguments: Vec<String>,
    /// What `go env -w` wrote, to a file that the sandbox hides.
    settings: Vec<(String, OsString)>,
    seeded: Once,
    /// The folders of the packages that do not build even without a patch.
    broken: Mutex<BTreeSet<String>>,
}

impl Go {
    pub fn find(workspace: &Workspace, cancel: &Cancel) -> Result<Self> {
        let found = program(
            "go",
            &["/usr/local/go/bin".into()],
            "Install Go, or start regreen from a shell that has it.",
        )?;
        let mut command = Command::new(&found);
        command
            .args(["env", "GOVERSION", "GOROOT", "GOMODCACHE", "GOFLAGS", "GOENV", "GOCACHE"])
            .current_dir(&workspace.root)
            .env("GOPROXY", "off");
        let said = output_of(command, Duration::from_secs(30), cancel)?;
        let [version, root, modules, flags, settings, cache] = said.lines().collect::<Vec<_>>()[..] else {
            return Err(Error::Runner { problem: "did not answer `go env`".into(), output: said });
        };
        let focus =
            workspace.focus.iter().filter_map(|it| std::fs::read_to_string(workspace.root.join(it)).ok());
        let mut arguments: Vec<String> =
            focus.filter_map(|text| tags_of(&text)).map(|tags| with_the_users_tags(&tags, flags)).collect();
        arguments.extend(workspace.settings.test_args.iter().cloned());
        let program = Some(Path::new(root).join("bin/go")).filter(|it| it.is_file()).unwrap_or(found);
        Ok(Self {
            program,
            version: version.into(),
            root: root.into(),
            modules: modules.into(),
            cache: cache.into(),
            arguments,
            settings: written_settings(&std::fs::read_to_string(settings).unwrap_or_default(), workspace),
            seeded: Once::new(),
            broken: Mutex::default(),
        })
    }

    /// `go test` in a module, with no network and a build cache of ours.
    fn call(&self, dir: &WorkDir, module: &str) -> Call {
        let cache = dir.common.join("go");
        self.seeded.call_once(|| cache::seed(&cache, &self.cache));
        let call = Call { env: self.settings.clone(), ..Call::new(&self.program, module) }
            .args(["test"])
            .env("GOROOT", &self.root)
            .env("GOTOOLCHAIN", "local");
        call.env("GOCACHE", cache).env("GOMODCACHE", &self.modules).env("GOPROXY", "off")
    }
}

/// Those about fetching may hold passwords, and those that name a folder would lead out of the sandbox.
fn written_settings(text: &str, workspace: &Workspace) -> Vec<(String, OsString)> {
    const LEFT_OUT: [&str; 6] = ["GOPROXY", "GOAUTH", "GOSUMDB", "GOTMPDIR", "GOCACHEPROG", "GOBIN"];
    let is_overridden = |name: &str| {
        std::env::var_os(name).is_some_and(|it| !it.is_empty()) || workspace.settings.env.contains_key(name)
    };
    let pairs = text.lines().filter_map(|it| it.split_once('='));
    let kept =
        pairs.filter(|(name, _)| !name.starts_with('#') && !LEFT_OUT.contains(name) && !is_overridden(name));
    kept.map(|(name, value)| (name.into(), value.into())).collect()
}

/// `-tags` on the command line takes the place of the one in `GOFLAGS`.
fn with_the_users_tags(tags: &str, flags: &str) -> String {
    let given = flags.split_whitespace().filter_map(|it| it.trim_start_matches('-').strip_prefix("tags="));
    format!("-tags={}", Vec::from_iter(given.chain([tags])).join(","))
}

/// The tags in a file's `//go:build` line that no platform sets.
fn tags_of(text: &str) -> Option<String> {
    const GIVEN: &str = "linux darwin windows freebsd openbsd netbsd unix js wasm wasip1 amd64 arm64 arm 386 cgo gc gccgo race ignore";
    let line = text
        .lines()
        .take_while(|it| !it.starts_with("package "))
        .find_map(|it| it.strip_prefix("//go:build "))?;
    let words = line.split(|c: char| " &|()".contains(c));
    let own = words.filter(|it| {
        !it.is_empty()
            && !it.starts_with('!')
            && !it.starts_with("go1.")
            && !GIVEN.split(' ').any(|given| given == *it)
    });
    Some(own.collect::<Vec<_>>().join(",")).filter(|it| !it.is_empty())
}

/// As `go` names a package from its module's folder.
fn package(module: &str, folder: &str) -> String {
    format!("./{}", below(folder, module).unwrap_or_default())
}

fn import_path(dir: &WorkDir, module: &str) -> String {
    let manifest = dir.text(&path_in(module, "go.mod"));
    let line = manifest.lines().find_map(|it| it.trim().strip_prefix("module")).unwrap_or_default();
    line.split_whitespace().next().unwrap_or_default().trim_matches('"').into()
}

impl Runner for Go {
    fn name(&self) -> &'static str {
        "go test"
    }

    fn toolchain(&self) -> String {
        format!("{} at {}", self.version, self.program.display())
    }

    fn plain_command(&self, files: &[String]) -> Command {
        let packages: BTreeSet<String> = files.iter().map(|it| package("", folder_of(it))).collect();
        let all = packages.is_empty().then_some("./...");
        Call::new(&self.program, "").args(["test"]).args(&self.arguments).args(packages).args(all).plain()
    }

    fn readable(&self) -> Vec<PathBuf> {
        vec![self.root.clone(), self.modules.clone(), self.cache.clone()]
    }
}

impl Toolchain for Go {
    fn runs_whole_processes(&self) -> bool {
        true
    }

    fn run(&self, dir: &WorkDir, session: &mut Session) -> Result<()> {
        self.test(dir, session, &[])?;
        // What `go vet` objects to may be the very bug. A patch must satisfy it all the same.
        if session.job.changes.is_empty() && !session.tally.errors.is_empty() {
            let (errors, known) = (std::mem::take(&mut session.tally.errors), session.tally.results().len());
            self.test(dir, session, &["-vet=off"])?;
            if !session.tally.results()[known..].iter().any(|it| it.status.is_red()) {
                session.tally.errors = errors;
                session.tally.forget_after(known);
            }
        }
        Ok(())
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &harness::GoDialect
    }

    fn harness(&self, dir: &WorkDir, files: &[String]) -> Result<Box<dyn Harness>> {
        Ok(Box::new(harness::GoHarness::new(self, dir, files)))
    }
}

impl Go {
    fn test(&self, dir: &WorkDir, session: &mut Session, flags: &[&str]) -> Result<()> {
        let mut modules: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        let job = session.job;
        // A package that does not build has no tests to name, and goes by `./` and its folder.
        let as_a_file = |it: &String| it.strip_prefix("./").map_or(it.clone(), |it| path_in(it, "_test.go"));
        let files = Vec::from_iter(job.files.iter().map(as_a_file));
        for (file, module) in files.iter().filter_map(|it| Some((it, dir.home_of(it, "go.mod")?))) {
            modules.entry(module).or_default().insert(package(module, folder_of(file)));
        }
        let manifests = dir
            .lab
            .snapshot()
            .files()
            .map(|(path, _)| path)
            .filter(|it| job.files.is_empty() && Path::new(it).ends_with("go.mod"));
        let is_used = |module: &&str| {
            module.is_empty()
                || !dir.has("go.mod") && !dir.has("go.work")
                || dir.text("go.work").split_whitespace().any(|it| it.trim_start_matches("./") == *module)
        };
        modules
            .extend(manifests.map(folder_of).filter(is_used).map(|module| (module, ["./...".into()].into())));
        let only = job
            .only
            .as_ref()
            .map(|ids| alternatives(ids.iter().map(|id| parts(id).1)))
            .filter(|it| !it.contains("(|") && !it.contains("|)") && it != "^()$");
        for (module, packages) in modules {
            let mut events = Events::new(dir, module);
            let mut waiting = vec![(Vec::from_iter(packages), None)];
            let (mut hangs, most) = (0, if job.changes.is_empty() { MOST_PANICS } else { MOST_RERUNS });
            for rerun in 0.. {
                let Some((packages, skip)) = waiting.pop() else { break };
                if rerun > 0 && session.stops_here() {
                    return Ok(());
                }
                if rerun > most || hangs > MOST_RERUNS {
                    session.tally.problem = Some("crashed or hung too often".into());
                    return Ok(());
                }
                let call = self
                    .call(dir, module)
                    .args(["-json", "-count=1", "-timeout=0", "-failfast=false"])
                    .args(flags)
                    .args(only.iter().map(|it| format!("-run={it}")));
                // Go links a package's tests anew for each run, unless it finds them where it is told to put them.
                let is_repeated = skip.is_some() || only.is_some() || job.may_stop_when_red;
                let is_single = matches!(&packages[..], [it] if !it.ends_with("..."));
                let binary = format!("-o={}", dir.tree.kept.join("repeated.test").display());
                let is_vetted = job.is_a_repeat || skip.as_ref().is_some_and(|it| it != "^()$");
                let call = call
                    .args((is_repeated && is_single).then_some(binary))
                    .args(is_vetted.then_some("-vet=off"))
                    .args(skip.map(|it: String| format!("-skip={it}")))
                    .args(&self.arguments)
                    .args(&packages)
                    .args(job.updates_snapshots.then(|| update_flag(dir, &job.files)).flatten());
                let read = |line: &str, is_whole: bool, tally: &mut _| {
                    if is_whole {
                        events.read(line, tally)
                    }
                };
                let end = session.follow(dir, dir.stream(&call)?, read)?;
                match &end {
                    End::Exited(code) => session.tally.check_exit(*code),
                    End::Hung(id) => events.hung(id, &mut session.tally),
                    End::Over => return Ok(()),
                }
                hangs += usize::from(matches!(end, End::Hung(_)));
                let has_more = matches!(end, End::Hung(_))
                    && packages.iter().any(|it| it.ends_with("...") || packages.len() > 1);
                for folder in events.cut_short(has_more) {
                    let done = session
                        .tally
                        .results()
                        .iter()
                        .map(|it| parts(&it.id))
                        .filter(|(file, name)| folder_of(file) == folder && !name.contains('/'));
                    waiting.push((
                        vec![package(module, &folder)],
                        Some(alternatives(done.map(|(_, name)| name))),
                    ));
                }
            }
            let mut broken = locked(&self.broken);
            if !job.changes.is_empty() {
                let is_at_stake = |folder: &str| {
                    let mut paths = job.changes.iter().map(|it| &it.path).chain(&job.files);
                    !broken.contains(folder) || paths.any(|it| folder_of(it) == folder)
                };
                session.tally.unbuilt = session.tally.unbuilt.take().or(events.complaint_about(is_at_stake));
            } else if job.generated.is_empty() && job.removed.is_empty() {
                broken.extend(events.unbuilt_folders());
            }
        }
        Ok(())
    }
}

/// The flag with which the packages of these files rewrite their golden files.
fn update_flag(dir: &WorkDir, files: &[String]) -> Option<String> {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"flag\.Bool(?:Var)?\([^"]*"([\w.-]*(?:update|golden)[\w.-]*)"|/(?:goldie|golden)\b"#)
            .expect("a valid pattern")
    });
    let is_beside =
        |path: &&str| path.ends_with("_test.go") && files.iter().any(|it| folder_of(it) == folder_of(path));
    let flag =
        |text: String| Some(format!("-{}", FLAG.captures(&text)?.get(1).map_or("update", |it| it.as_str())));
    dir.lab.snapshot().files().map(|it| it.0).filter(is_beside).find_map(|it| flag(dir.text(it)))
}

/// A pattern for these tests, whatever their subtests.
fn alternatives<'n>(names: impl Iterator<Item = &'n str>) -> String {
    let tops: BTreeSet<String> =
        names.map(|it| regex::escape(it.split(['/', ':']).next().unwrap_or(it))).collect();
    format!("^({})$", Vec::from_iter(tops).join("|"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_tags_that_a_user_would_have_to_pass_are_taken() {
        assert_eq!(
            super::tags_of("//go:build (slow && !short) && linux && go1.20\n\npackage a\n").unwrap(),
            "slow"
        );
        assert_eq!(super::tags_of("package a\n//go:build slow\n"), None);
    }
}
