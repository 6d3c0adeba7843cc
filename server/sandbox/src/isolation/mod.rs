//! Confining tests, and the candidates in them, as well as this machine allows.

mod bubblewrap;
mod landlock;
mod seatbelt;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use regreen_core::{Error, Result, Settings};
use regreen_workspace::Workspace;

const LARGEST_FILE: u64 = 512 << 20;
/// Set for all that regreen runs, tests and agents alike.
pub const IN_A_TRIAL: &str = "REGREEN_TRIAL";
const NICENESS: i32 = 10;

/// From the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Bubblewrap,
    Landlock,
    Seatbelt,
    Copy,
}

#[derive(Clone)]
pub struct Sandbox {
    level: Level,
    network: bool,
    /// Landlock cannot tell hosts apart, so this opens the ports that the kernel hands out.
    has_own_ports: bool,
    memory: u64,
    /// Why each stronger level could not be used.
    passed_over: Vec<(Level, String)>,
}

pub struct Confinement<'a> {
    pub root: &'a Path,
    pub tree: &'a Path,
    pub scratch: &'a Path,
    pub readable: &'a [PathBuf],
    /// Outside the project.
    pub writable: &'a [PathBuf],
}

impl Level {
    const ALL: [Self; 4] = [Self::Bubblewrap, Self::Landlock, Self::Seatbelt, Self::Copy];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "landlock",
            Self::Seatbelt => "sandbox-exec",
            Self::Copy => "copy",
        }
    }

    /// Whether the trial tree appears at the project's own path.
    pub fn mounts(self) -> bool {
        self == Self::Bubblewrap
    }

    fn check(self) -> Result<(), String> {
        match self {
            Self::Bubblewrap => bubblewrap::check(),
            #[cfg(target_os = "linux")]
            Self::Landlock => landlock::check(),
            #[cfg(not(target_os = "linux"))]
            Self::Landlock => Err("it needs Linux".into()),
            Self::Seatbelt => seatbelt::check(),
            Self::Copy => Ok(()),
        }
    }
}

impl Sandbox {
    /// Only the user's environment can choose a weaker level, never a project's file.
    pub fn detect(settings: &Settings) -> Result<Self> {
        let memory = u64::from(settings.memory_mb.get()) << 20;
        let mut sandbox = Self {
            level: Level::Copy,
            network: settings.network,
            has_own_ports: false,
            memory,
            passed_over: Vec::new(),
        };
        if let Some(name) = std::env::var("REGREEN_SANDBOX").ok().filter(|name| !name.is_empty()) {
            let refuse = |problem: String| Error::Sandbox { level: name.clone(), problem };
            let known = Level::ALL.into_iter().find(|level| level.name() == name);
            let names = || Level::ALL.map(Level::name).join(", ");
            sandbox.level = known.ok_or_else(|| refuse(format!("the levels are {}", names())))?;
            sandbox.level.check().map_err(refuse)?;
            return Ok(sandbox);
        }
        for level in Level::ALL {
            match level.check() {
                Ok(()) => return Ok(Self { level, ..sandbox }),
                Err(problem) => sandbox.passed_over.push((level, problem)),
            }
        }
        Ok(sandbox)
    }

    /// For a backend that starts no process. It counts as the strongest level, without a check that this works here.
    pub fn assumed_closed(settings: &Settings) -> Self {
        Self {
            level: Level::Bubblewrap,
            network: settings.network,
            has_own_ports: false,
            memory: u64::from(settings.memory_mb.get()) << 20,
            passed_over: Vec::new(),
        }
    }

    /// The same level, with the network open.
    pub fn online(&self) -> Self {
        Self { network: true, passed_over: Vec::new(), ..*self }
    }

    /// For a runner whose processes connect to each other.
    pub fn with_own_ports(self) -> Self {
        Self { has_own_ports: true, ..self }
    }

    pub fn level(&self) -> Level {
        self.level
    }

    pub fn passed_over(&self) -> &[(Level, String)] {
        &self.passed_over
    }

    /// Whether parallel runs have ports and temporary files of their own.
    pub fn separates_runs(&self) -> bool {
        self.level.mounts() && !self.network
    }

    /// Whether it is safe to run code that the user's own tests never do, such as a docstring's examples.
    pub fn is_closed(&self) -> bool {
        self.level != Level::Copy && !self.network
    }

    /// What this level does and does not prevent.
    pub fn describe(&self) -> String {
        let network = match (self.level, self.network) {
            (Level::Copy, _) => {
                return "copy: no sandbox, so tests can reach your files and the network".into();
            }
            (_, true) => "network open",
            (Level::Landlock, false) if self.has_own_ports => "TCP connections only to ephemeral ports",
            (Level::Landlock, false) => "no TCP connections from Linux 6.7",
            _ => "loopback only",
        };
        format!("{}: your files are read-only, {network}", self.level.name())
    }

    /// The folders to lend read-only, given those that the toolchain needs.
    pub fn readable(&self, workspace: &Workspace, needed: Vec<PathBuf>) -> Vec<PathBuf> {
        if self.level.mounts() { bubblewrap::readable(workspace, needed) } else { Vec::new() }
    }

    pub fn command(&self, argv: &[OsString], confinement: &Confinement) -> Result<Command> {
        let mut command = match self.level {
            Level::Bubblewrap => bubblewrap::command(self, confinement),
            Level::Seatbelt => seatbelt::command(self, confinement),
            Level::Landlock | Level::Copy => Command::new(&argv[0]),
        };
        command.args(&argv[usize::from(matches!(self.level, Level::Landlock | Level::Copy))..]);
        command.env(IN_A_TRIAL, "1");
        if !self.level.mounts() {
            command.current_dir(confinement.tree).env("PWD", confinement.tree);
            command.env("HOME", confinement.scratch.join("home"));
            command.env("TMPDIR", confinement.scratch.join("tmp"));
        }
        #[cfg(target_os = "linux")]
        if self.level == Level::Landlock {
            let refuse = |problem| Error::Sandbox { level: self.level.name().into(), problem };
            landlock::confine(&mut command, self, confinement).map_err(refuse)?;
        }
        let memory = self.memory;
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                for (resource, most) in
                    [(libc::RLIMIT_DATA, memory), (libc::RLIMIT_FSIZE, LARGEST_FILE), (libc::RLIMIT_CORE, 0)]
                {
                    // This fails only where the user's own limit is already lower.
                    libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most });
                }
                libc::nice(NICENESS);
                Ok(())
            })
        };
        Ok(command)
    }
}
