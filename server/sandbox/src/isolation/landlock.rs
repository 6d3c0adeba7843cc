//! Linux's Landlock: everything can be read, and only the trial tree and its scratch folder written.

use std::io;
use std::ops::RangeInclusive;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use landlock::{
    ABI, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

use super::{Confinement, Sandbox};

/// The first version that can forbid truncating a file.
const REQUIRED: ABI = ABI::V3;
const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts", "/dev/shm"];

fn required() -> Result<Ruleset, RulesetError> {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    Ok(ruleset.handle_access(AccessFs::from_write(REQUIRED))?.set_compatibility(CompatLevel::BestEffort))
}

pub(super) fn check() -> Result<(), String> {
    required()
        .and_then(Ruleset::create)
        .map(drop)
        .map_err(|_| "it needs Linux 6.2 with Landlock enabled".into())
}

pub(super) fn confine(
    command: &mut Command,
    sandbox: &Sandbox,
    confinement: &Confinement,
) -> Result<(), String> {
    let mut rules = Some(rules(sandbox, confinement).map_err(|error| error.to_string())?);
    // SAFETY: the rules were built before the fork; applying them makes only system calls.
    unsafe {
        command.pre_exec(move || match rules.take().map(RulesetCreated::restrict_self) {
            Some(Ok(_)) => Ok(()),
            _ => Err(io::ErrorKind::PermissionDenied.into()),
        })
    };
    Ok(())
}

fn rules(sandbox: &Sandbox, confinement: &Confinement) -> Result<RulesetCreated, RulesetError> {
    let mut ruleset = required()?.scope(Scope::Signal)?;
    if !sandbox.network {
        ruleset = ruleset.handle_access(AccessNet::ConnectTcp)?;
    }
    let writable = DEVICES.iter().map(Path::new).chain([confinement.tree, confinement.scratch]);
    let writable = writable.chain(confinement.writable.iter().map(AsRef::as_ref));
    let ports =
        (sandbox.has_own_ports && !sandbox.network).then(ephemeral_ports).flatten().into_iter().flatten();
    ruleset
        .create()?
        .add_rules(path_beneath_rules(writable, AccessFs::from_write(REQUIRED)))?
        .add_rules(ports.map(|port| Ok(NetPort::new(port, AccessNet::ConnectTcp))))
}

fn ephemeral_ports() -> Option<RangeInclusive<u16>> {
    let range = std::fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").ok()?;
    let mut ends = range.split_whitespace().map(str::parse);
    Some(ends.next()?.ok()?..=ends.next()?.ok()?)
}
