//! Vitest, Jest, Mocha, `node:test` and cucumber-js.

mod installation;
mod package;
mod report;
mod rig;
mod steps;
mod types;

use std::path::{Path, PathBuf};
use std::process::Command;

use regreen_syntax::Grammar;

use super::site::Call;
use super::{End, Session, Site, Tally, Toolchain, below};
use crate::switched::{Dialect, Rig};
use crate::{Error, Result, Runner, RunnerChoice, Workspace};
use package::Package;

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../runtime/node/", $name)))),*] };
}

const RUNTIME: &[(&str, &str)] =
    embed!["probe.cjs", "suite.cjs", "report.cjs", "mocha.cjs", "node.cjs", "vite.cjs", "cucumber.cjs"];

pub(super) struct Node {
    program: PathBuf,
    runtime: PathBuf,
    /// That of the named test comes first.
    packages: Vec<Package>,
    type_errors: types::Known,
}

impl Node {
    pub fn find(workspace: &Workspace, cache: &Path) -> Result<Self> {
        let (program, packages) = (installation::find(workspace)?, package::all(workspace)?);
        Ok(Self {
            program,
            runtime: crate::cache::unpack(cache, RUNTIME)?,
            packages,
            type_errors: types::Known::default(),
        })
    }

    fn package_of(&self, file: &str) -> Option<&Package> {
        self.packages.iter().filter(|it| below(file, &it.folder).is_some()).max_by_key(|it| {
            (it.folder.len(), (it.runner == RunnerChoice::Cucumber) == file.ends_with(".feature"))
        })
    }

    /// The package's runner with these arguments, on these files or else on those of its script.
    fn call(&self, package: &Package, arguments: &[String], files: &[&str], has_probes: bool) -> Call {
        let is_driven = package.runner == RunnerChoice::Cucumber && arguments == ["--"];
        let program =
            if is_driven { Some(self.runtime.join("cucumber.cjs")) } else { package.program.clone() };
        let mut call = Call::new(&self.program, &package.folder).args(&package.for_node).args(program);
        let own = files.iter().filter_map(|it| below(it, &package.folder)).map(|it| match package.runner {
            RunnerChoice::Jest => regex::escape(it),
            _ if it.starts_with('-') => format!("./{it}"),
            _ => it.into(),
        });
        call = call
            .args(&package.options)
            .args(arguments)
            .args(own)
            .args(package.files.iter().filter(|_| files.is_empty()));
        let variable = |name: &str| {
            package
                .env
                .iter()
                .find(|(it, _)| it == name)
                .map(|(_, it)| it.clone())
                .or_else(|| std::env::var(name).ok())
        };
        let mut preload = if has_probes { self.preload("probe.cjs") } else { String::new() };
        preload.extend((package.runner == RunnerChoice::Vitest).then(|| self.preload("vite.cjs")));
        call.env.extend(package.env.iter().map(|(name, value)| (name.clone(), value.into())));
        call.env("NODE_OPTIONS", variable("NODE_OPTIONS").unwrap_or_default() + &preload)
            .env("BABEL_DISABLE_CACHE", "1")
    }

    fn preload(&self, file: &str) -> String {
        format!(" --require={:?}", self.runtime.join(file))
    }

    fn steps(&self, site: &Site, package: &Package) -> Option<Call> {
        steps::call(site, &self.program, &package.folder, &package.steps)
    }

    fn run_package(
        &self,
        site: &Site,
        session: &mut Session,
        package: &Package,
        files: &[&str],
    ) -> Result<bool> {
        if let Some(said) = steps::failure(site, self.steps(site, package).as_ref())? {
            said.iter().for_each(|line| session.tally.heard(line));
            let words = format!("failed in `{}`", package.steps.join(" && "));
            match session.job.changes.is_empty() {
                true => session.tally.problem = Some(format!("could not start, since the build {words}")),
                false => {
                    session.tally.unbuilt =
                        Some(format!("the build {words}: {}", said.last().map_or("", |it| it)))
                }
            }
            return Ok(false);
        }
        let report = site.kept.join("report.json");
        crate::mirror::remove(&report).map_err(Error::io("remove", &report))?;
        let (to, runtime, kept) = (report.display(), self.runtime.display(), site.kept.display());
        // No runner may write a snapshot, or stop at its first failure.
        let arguments = match package.runner {
            RunnerChoice::Vitest => vec![
                "--run".into(),
                "--no-cache".into(),
                "--bail=0".into(),
                "--reporter=default".into(),
                "--reporter=json".into(),
                format!("--outputFile={to}"),
                "--coverage.enabled=false".into(),
            ],
            RunnerChoice::Jest => vec![
                "--ci".into(),
                "--json".into(),
                "--bail=0".into(),
                "--coverage=false".into(),
                "--watchman=false".into(),
                format!("--outputFile={to}"),
                format!("--cacheDirectory={kept}/jest"),
            ],
            RunnerChoice::Mocha => {
                vec![format!("--reporter={runtime}/mocha.cjs"), "--no-bail".into(), "--exit".into()]
            }
            RunnerChoice::Cucumber => vec!["--".into()],
            _ => vec!["--test".into(), format!("--test-reporter={runtime}/node.cjs")],
        };
        let mut call =
            self.call(package, &arguments, files, session.tripwire.is_some()).env("REGREEN_REPORT", &report);
        call.env.extend(
            session.tripwire.map(|it| ("REGREEN_TRIPWIRE".into(), it.as_millis().to_string().into())),
        );
        call.env.extend((package.runner == RunnerChoice::Vitest).then(|| ("CI".into(), "1".into())));
        session.tally.is_unwatched = true;
        let mut errors = Vec::new();
        let read = |line: &str, is_whole: bool, tally: &mut Tally| {
            if is_whole && !line.trim().is_empty() && !line.trim_start().starts_with("at ") {
                tally.heard(line);
                errors
                    .extend((errors.is_empty() && line.contains("Unhandled Error")).then(|| line.to_owned()));
            }
        };
        let End::Exited(code) = session.follow(site, site.stream(&call)?, read)? else { return Ok(false) };
        session.tally.unnamed_failures += errors.len();
        report::read(site, &report, &package.folder, &mut session.tally);
        session.tally.check_exit(code);
        Ok(true)
    }
}

impl Runner for Node {
    fn name(&self) -> &'static str {
        match self.packages[0].runner {
            RunnerChoice::Vitest => "Vitest",
            RunnerChoice::Jest => "Jest",
            RunnerChoice::Mocha => "Mocha",
            RunnerChoice::Cucumber => "cucumber-js",
            _ => "node:test",
        }
    }

    fn toolchain(&self) -> String {
        format!("Node.js at {}", self.program.display())
    }

    fn plain_command(&self, files: &[String]) -> Command {
        let package = files.first().and_then(|it| self.package_of(it)).unwrap_or(&self.packages[0]);
        let mode = [(RunnerChoice::Vitest, "--run"), (RunnerChoice::Node, "--test")]
            .into_iter()
            .filter(|(it, _)| *it == package.runner);
        let mut command = self
            .call(
                package,
                &Vec::from_iter(mode.map(|(_, it)| it.into())),
                &Vec::from_iter(files.iter().map(String::as_str)),
                false,
            )
            .plain();
        command.envs(package.env.iter().cloned());
        command
    }

    fn readable(&self) -> Vec<PathBuf> {
        [self.runtime.clone()].into_iter().chain(self.program.ancestors().nth(2).map(PathBuf::from)).collect()
    }
}

impl Toolchain for Node {
    fn family(&self) -> Grammar {
        Grammar::JavaScript
    }

    fn run(&self, site: &Site, session: &mut Session) -> Result<()> {
        let job = session.job;
        if !site.lab.sandbox().level().mounts() && package::links_into_the_project(site.lab.workspace()) {
            return Err(Error::Environment("node_modules links to packages of this workspace, so without bubblewrap the tests would load your files and not the patched copy. Install bubblewrap.".into()));
        }
        if session.tripwire.is_none() && !job.changes.is_empty() {
            session.tally.unbuilt = types::new_error(self, site, &job.changes)?;
        }
        for package in &self.packages {
            let is_its = |file: &&String| self.package_of(file).is_some_and(|it| std::ptr::eq(it, package));
            let files: Vec<&str> = job.files.iter().filter(is_its).map(String::as_str).collect();
            let is_wanted = session.tally.unbuilt.is_none() && (job.files.is_empty() || !files.is_empty());
            if is_wanted && !self.run_package(site, session, package, &files)? {
                break;
            }
        }
        Ok(())
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &rig::NodeDialect
    }

    fn rig(&self, site: &Site, files: &[String]) -> Result<Box<dyn Rig>> {
        Ok(Box::new(rig::NodeRig::new(self, site, files)))
    }
}
