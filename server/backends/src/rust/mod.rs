//! `cargo test`.

mod harness;
mod output;
mod seed;
mod stamps;
mod targets;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use regreen_backend::{
    Call, Dialect, End, Harness, MOST_RERUNS, Runner, Session, Toolchain, WorkDir, program,
};
use regreen_core::{Cancel, Error, Result, parts, timed};
use regreen_sandbox::output_of;
use regreen_workspace::Workspace;

use output::Output;
use targets::Target;

const TARGET: &str = "target";

pub(crate) struct Cargo {
    program: PathBuf,
    rustc: PathBuf,
    version: String,
    home: PathBuf,
    sysroot: PathBuf,
    /// The features that the named test needs, and the user's own arguments for Cargo.
    arguments: Vec<String>,
    /// The user's own arguments after `--`.
    for_the_tests: Vec<String>,
}

impl Cargo {
    pub fn find(workspace: &Workspace, cancel: &Cancel) -> Result<Self> {
        let home = std::env::var_os("CARGO_HOME")
            .map_or_else(|| std::env::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from);
        let find = |name: &str| {
            program(name, &[home.join("bin")], "Install Rust, or start regreen from a shell that has it.")
        };
        let mut command = Command::new(find("rustc")?);
        command.args(["--print", "sysroot"]).current_dir(&workspace.root).env("RUSTUP_AUTO_INSTALL", "0");
        let said = output_of(command, Duration::from_secs(30), cancel)?;
        let sysroot = PathBuf::from(said.trim());
        if !sysroot.is_dir() {
            return Err(Error::Runner { problem: "has no working `rustc`".into(), output: said });
        }
        // rustup's proxies cost time at every call, and want to write to their home.
        let direct = |name: &str| {
            Some(sysroot.join("bin").join(name)).filter(|it| it.is_file()).map_or_else(|| find(name), Ok)
        };
        let mut own = workspace.settings.test_args.splitn(2, |it| it == "--").map(<[String]>::to_vec);
        let (mut arguments, for_the_tests) = (own.next().unwrap_or_default(), own.next().unwrap_or_default());
        let (cargo, rustc) = (direct("cargo")?, direct("rustc")?);
        // A feature of some other test in the file may need a crate that the user has never fetched.
        for feature in targets::features(workspace).unwrap_or_default() {
            let (flag, mut tree) = (format!("--features={feature}"), Command::new(&cargo));
            tree.args(["tree", "--frozen", "--workspace", "--depth=0", &flag]).current_dir(&workspace.root);
            tree.env("RUSTC", &rustc).env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
            if !output_of(tree, Duration::from_secs(30), cancel)?.contains("failed to download") {
                arguments.push(flag);
            }
        }
        let version = sysroot.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { program: cargo, rustc, version, home, sysroot, arguments, for_the_tests })
    }

    /// `cargo test` with no network, and a target folder of the tree's own.
    fn call(&self, dir: &WorkDir, targets: &BTreeSet<Target>) -> Call {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path =
            std::env::join_paths([self.sysroot.join("bin")].into_iter().chain(std::env::split_paths(&path)))
                .unwrap_or(path);
        let call = Call::new(&self.program, "")
            .args(["test", "--offline", "--message-format=json", "--color=never"])
            .args(&self.arguments);
        let chosen: Vec<String> =
            targets.iter().flat_map(Target::arguments).collect::<BTreeSet<_>>().into_iter().collect();
        let call = call
            .args(chosen.is_empty().then_some("--workspace"))
            .args(chosen)
            .env("PATH", path)
            .env("RUST_BACKTRACE", "0");
        // A wrapper such as sccache needs a server that the sandbox hides.
        let call =
            call.env("RUSTC_WRAPPER", "").env("CARGO_HOME", &self.home).env("CARGO_TERM_QUIET", "false");
        let own = dir.tree.kept.join(TARGET);
        timed(format_args!("seed the target folder"), || seed::seed(dir, &own));
        // The compiler reuses the user's machine code only if it is to write to the same path.
        let target = dir.lab.build_folder.map_or(own, |name| dir.view().join(name));
        call.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target)
    }
}

impl Runner for Cargo {
    fn name(&self) -> &'static str {
        "cargo test"
    }

    fn toolchain(&self) -> String {
        format!("Rust {} at {}", self.version, self.program.display())
    }

    fn plain_command(&self, files: &[String]) -> Command {
        let only_units =
            !files.is_empty() && files.iter().all(|it| it.starts_with("src/") && it != "src/main.rs");
        Call::new("cargo", "")
            .args(["test"])
            .args(&self.arguments)
            .args([if only_units { "--tests" } else { "--workspace" }])
            .plain()
    }

    fn can_skip_at_run_time(&self) -> bool {
        false
    }

    fn readable(&self) -> Vec<PathBuf> {
        let shown = ["bin", "registry", "git", "config.toml", "config"].map(|it| self.home.join(it));
        shown.into_iter().chain([self.sysroot.clone()]).collect()
    }
}

impl Toolchain for Cargo {
    fn runs_whole_processes(&self) -> bool {
        true
    }

    fn build_folder(&self) -> Option<&'static str> {
        Some(TARGET)
    }

    fn run(&self, dir: &WorkDir, session: &mut Session) -> Result<()> {
        stamps::renew(dir)?;
        let job = session.job;
        let has_examples = job
            .only
            .as_ref()
            .is_none_or(|only| only.iter().any(|id| id.contains(output::EXAMPLE) || !id.contains("::")));
        let targets: Option<BTreeSet<Target>> = job
            .files
            .iter()
            .map(|file| Target::of(dir, file).filter(|it| !has_examples || !it.is_a_library()))
            .collect();
        let (targets, mut skipped) = (targets.unwrap_or_default(), Vec::<String>::new());
        for _ in 0..=MOST_RERUNS {
            let call = self
                .call(dir, &targets)
                .args((!job.may_stop_when_red).then_some("--no-fail-fast"))
                .args(["--", "--test-threads=1"])
                .args(&self.for_the_tests);
            let call = match job.only.as_ref().filter(|_| job.updates_snapshots) {
                Some(tests) => call
                    .args(tests.iter().map(|id| parts(id).1))
                    .env("INSTA_UPDATE", "always")
                    .env("UPDATE_EXPECT", "1"),
                None => call.args(["--exact"]),
            };
            let mut output = Output::new(dir);
            let process = dir.stream(&call.args(skipped.iter().flat_map(|it| ["--skip", it])))?;
            let end =
                session.follow(dir, process, |line, is_whole, tally| output.read(line, is_whole, tally))?;
            let cut = output.finish(&mut session.tally, !job.changes.is_empty());
            match end {
                End::Exited(code) if cut.is_empty() => {
                    session.tally.check_exit(code);
                    session.stops_here();
                    return Ok(());
                }
                End::Over => return Ok(()),
                _ => skipped.extend(cut),
            }
        }
        session.tally.problem = Some("crashed or hung too often".into());
        Ok(())
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &harness::RustDialect
    }

    fn harness(&self, dir: &WorkDir, files: &[String]) -> Result<Box<dyn Harness>> {
        Ok(Box::new(harness::RustHarness::new(self, dir, files)?))
    }
}
