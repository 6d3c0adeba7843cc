//! A local copy of OSV's database: for each ecosystem a folder with its `all.zip`, or with the records unpacked.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use regreen_core::Cancel;
use serde::Deserialize;

use super::{Ecosystem, Lookup, Package};

const LARGEST_RECORD: u64 = 32 << 20;

#[derive(Deserialize)]
struct Record {
    id: String,
    withdrawn: Option<String>,
    affected: Option<Vec<Affected>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Affected {
    package: Named,
    ranges: Option<Vec<Range>>,
    versions: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
struct Named {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
struct Range {
    #[serde(rename = "type")]
    kind: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

/// The packages are in the order of their ecosystems.
pub(super) fn look_up(database: &Path, packages: &[Package], cancel: &Cancel) -> Vec<Lookup> {
    let of_one = |packages: &[Package]| match search(database, packages, cancel) {
        Ok(found) => found.into_iter().map(Ok).collect(),
        Err(error) => vec![
            Err(format!("the copy of OSV in {} cannot be used: {error}", database.display()));
            packages.len()
        ],
    };
    packages.chunk_by(|a, b| a.ecosystem == b.ecosystem).flat_map(of_one).collect()
}

fn search(database: &Path, packages: &[Package], cancel: &Cancel) -> io::Result<Vec<Vec<String>>> {
    let ecosystem = packages[0].ecosystem;
    let (mut found, mut is_covered) = (vec![Vec::new(); packages.len()], false);
    let mut take = |name: &str, file: &mut dyn Read| -> io::Result<()> {
        cancel.check().map_err(io::Error::other)?;
        let mut bytes = Vec::new();
        file.take(LARGEST_RECORD).read_to_end(&mut bytes)?;
        let record: Record =
            serde_json::from_slice(&bytes).map_err(|error| io::Error::other(format!("{name}: {error}")))?;
        for affected in record.affected.iter().flatten().filter(|it| it.package.ecosystem == ecosystem.name())
        {
            is_covered = true;
            let name = ecosystem.normalised(&affected.package.name);
            for (package, ids) in packages.iter().zip(&mut found).filter(|(package, _)| package.name == name)
            {
                let is_hit = record.withdrawn.is_none()
                    && affected.holds(ecosystem, package.version.as_deref().unwrap_or_default());
                ids.extend(Some(record.id.clone()).filter(|id| is_hit && !ids.contains(id)));
            }
        }
        Ok(())
    };
    for path in files(database, ecosystem)? {
        match path.extension().and_then(|ending| ending.to_str()) {
            Some("json") => take(&path.to_string_lossy(), &mut File::open(&path)?)?,
            Some("zip") => {
                let mut archive = zip::ZipArchive::new(io::BufReader::new(File::open(&path)?))?;
                for position in 0..archive.len() {
                    let mut entry = archive.by_index(position)?;
                    if entry.is_file() {
                        take(&format!("record {}", position + 1), &mut entry)?;
                    }
                }
            }
            _ => {}
        }
    }
    // A copy that lacks an ecosystem must not make its packages look clean.
    if is_covered {
        Ok(found)
    } else {
        Err(io::Error::other(format!("it has no record for {}", ecosystem.name())))
    }
}

fn files(database: &Path, ecosystem: Ecosystem) -> io::Result<Vec<PathBuf>> {
    if database.is_file() {
        return Ok(vec![database.into()]);
    }
    let own = [database.join(ecosystem.name()), database.join("osv-scanner").join(ecosystem.name())];
    let folder = own.into_iter().find(|folder| folder.is_dir()).unwrap_or(database.into());
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

impl Affected {
    fn holds(&self, ecosystem: Ecosystem, version: &str) -> bool {
        let order = |a: &str, b: &str| match (a, b) {
            ("0", "0") => std::cmp::Ordering::Equal,
            ("0", _) => std::cmp::Ordering::Less,
            (_, "0") => std::cmp::Ordering::Greater,
            _ => ecosystem.compare(a, b),
        };
        let in_range = |range: &Range| {
            let (limits, mut events): (Vec<&Event>, Vec<&Event>) =
                range.events.iter().partition(|it| matches!(it, Event::Limit(_)));
            let is_below =
                |limit: &&Event| limit.version().contains('*') || order(version, limit.version()).is_lt();
            if !limits.is_empty() && !limits.iter().any(is_below) {
                return false;
            }
            events.sort_by(|a, b| order(a.version(), b.version()));
            events.into_iter().fold(false, |is_inside, event| match event {
                Event::Introduced(at) => is_inside || order(version, at).is_ge(),
                Event::Fixed(at) => is_inside && order(version, at).is_lt(),
                Event::LastAffected(at) => is_inside && order(version, at).is_le(),
                Event::Limit(_) => is_inside,
            })
        };
        self.versions.iter().flatten().any(|listed| order(listed, version).is_eq())
            || self.ranges.iter().flatten().filter(|range| range.kind != "GIT").any(in_range)
    }
}

impl Event {
    fn version(&self) -> &str {
        let (Self::Introduced(it) | Self::Fixed(it) | Self::LastAffected(it) | Self::Limit(it)) = self;
        it
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_ends_a_range_and_lists_may_be_null() {
        let holds = |limit: &str, version: &str| {
            let events = serde_json::json!([{ "introduced": "1.0" }, { "limit": limit }]);
            let affected = serde_json::json!({ "versions": null, "ranges": [{ "type": "ECOSYSTEM", "events": events }] });
            Affected::deserialize(affected).unwrap().holds(Ecosystem::PyPi, version)
        };
        assert_eq!(
            [holds("2.0", "1.5"), holds("2.0", "2.0"), holds("*", "9.0"), holds("*", "0.5")],
            [true, false, true, false]
        );
        assert!(
            serde_json::from_str::<Record>(r#"{"id": "X", "affected": null}"#).unwrap().affected.is_none()
        );
    }
}
