//! A PostgreSQL of its own for each run, in the place of the one on this machine that the tests connect to.
//!
//! The user's server is only ever read, once, to copy the databases that the project names.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use regreen_core::{Cancel, Error, Result};
use regreen_sandbox::output_of;
use regreen_workspace::{PrivateDatabase, Snapshot};

use super::Lab;
use crate::pattern;

const USUAL_PORT: u16 = 5432;
const LONGEST_COPYING: Duration = Duration::from_secs(120);
const LARGEST_SETTINGS: u64 = 64 << 10;
const MOST_LOGINS: usize = 8;
const READY: &str = "regreen: ready";

/// PostgreSQL refuses to run as root, which in a namespace of its own it no longer is.
const AS_A_USER: &str = r#"own() { if [ "$(id -u)" = 0 ]; then unshare --user "$@"; else "$@"; fi; }"#;
/// Takes the programs' folder, the cluster's and the port, and then a user, a password and a database for each login.
/// A database over 200 MB is copied without its rows.
const MAKE_THE_TEMPLATE: &str = r#"
bin=$1 top=$2 port=$3; shift 3
own "$bin/initdb" -D "$top/data" -U postgres -A trust -E UTF8 --locale=C --no-sync --wal-segsize=1 >/dev/null || exit
own "$bin/pg_ctl" -D "$top/data" -l "$top/log" -w -o "-p $port -k '$top' -h '' -c fsync=off" start >/dev/null 3>&- || { cat "$top/log"; exit; }
trap 'own "$bin/pg_ctl" -D "$top/data" -w stop >/dev/null' EXIT
ours() { PGOPTIONS= "$bin/psql" -qX -h "$top" -p "$port" -U postgres "$@" >/dev/null 2>&1; }
while [ $# -gt 0 ]; do
    echo 'CREATE ROLE :"name" LOGIN SUPERUSER' | ours -d postgres -v name="$1"
    if [ -n "$3" ] && echo 'CREATE DATABASE :"name"' | ours -d postgres -v ON_ERROR_STOP=1 -v name="$3"; then (
        export PGHOST=localhost PGPORT=$port PGUSER=$1 PGPASSWORD=${2:-$PGPASSWORD} PGDATABASE=$3 PGCONNECT_TIMEOUT=5
        export PGOPTIONS='-c default_transaction_read_only=on'
        rows=$("$bin/psql" -wXtAc "SELECT '--schema-only' WHERE pg_database_size(current_database()) > 2e8" 2>/dev/null)
        "$bin/pg_dump" -w --no-owner --no-privileges $rows 2>/dev/null | ours
    ) fi
    shift 3
done
echo "regreen: ready"
"#;
/// Takes the same three, and then the command to run beside the server.
const START_AND_RUN: &str = r#"
bin=$1 top=$2 port=$3; shift 3
mkdir -p /run/postgresql && cp -R "$top/data" /tmp/.postgres || exit
options="-p $port -k /tmp,/run/postgresql -h localhost -c fsync=off -c shared_buffers=16MB"
own "$bin/pg_ctl" -D /tmp/.postgres -l /tmp/.postgres/log -w -o "$options" start </dev/null >/dev/null 2>&1 3>&-
exec "$@"
"#;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Login {
    user: String,
    password: String,
    /// Empty where the tests make their own.
    database: String,
}

/// The port of a local PostgreSQL that a failure could not reach.
pub fn refused_port(message: &str) -> Option<u16> {
    static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"connection to server at "(?:localhost|127\.0\.0\.1|::1)"[^,]*, port (\d+) failed|\.s\.PGSQL\.(\d+)"#,
            r"|Connection to (?:localhost|127\.0\.0\.1):(\d+) refused. Check that the hostname",
            r"|(?:ECONNREFUSED|dial tcp|Connect call failed \(')\s*(?:127\.0\.0\.1|::1|\[::1\])(?::|', )(543\d)\b",
        ))
    });
    REFUSED.captures(message)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
}

/// `None` where runs have no network of their own, or no server is installed.
pub fn private_database(lab: &Lab, port: u16, cancel: &Cancel) -> Result<Option<PrivateDatabase>> {
    let Some(programs) = programs().filter(|_| lab.sandbox().separates_runs()) else { return Ok(None) };
    let folder = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &[AS_A_USER, MAKE_THE_TEMPLATE].concat(), "sh"]).arg(&programs).arg(folder.path());
    command.arg(port.to_string()).envs(&lab.workspace().settings.env);
    for Login { user, password, database } in logins(lab, port).into_iter().take(MOST_LOGINS) {
        command.args([user, password, database]);
    }
    let said = output_of(command, LONGEST_COPYING, cancel)?;
    if !said.contains(READY) {
        let why = said.lines().next_back().unwrap_or("it took too long");
        return Err(Error::Environment(format!(
            "The tests need PostgreSQL, and a private one could not be made ({why}). Check that `initdb` in {} works.",
            programs.display()
        )));
    }
    Ok(Some(PrivateDatabase { programs, folder, port }))
}

/// The command that starts a fresh copy of the database and then runs `argv`.
pub(super) fn around(database: &PrivateDatabase, argv: &[OsString]) -> Vec<OsString> {
    let script = [AS_A_USER, START_AND_RUN].concat();
    let PrivateDatabase { programs, folder, port } = database;
    let own = [
        "/bin/sh".into(),
        "-c".into(),
        script.into(),
        "sh".into(),
        programs.into(),
        folder.path().into(),
        port.to_string().into(),
    ];
    [&own, argv].concat()
}

/// The folder of `initdb`. Debian keeps it off `PATH`, and `pg_config` knows where.
fn programs() -> Option<PathBuf> {
    let on_the_path = || Some(which::which("initdb").ok()?.canonicalize().ok()?.parent()?.to_owned());
    let configured = || {
        let said = Command::new("pg_config").arg("--bindir").output().ok()?.stdout;
        Some(PathBuf::from(String::from_utf8_lossy(&said).trim())).filter(|it| it.join("initdb").is_file())
    };
    on_the_path().or_else(configured)
}

/// Those in the environment and in the project's small files.
fn logins(lab: &Lab, port: u16) -> BTreeSet<Login> {
    let variables = std::env::vars().chain(lab.workspace().settings.env.clone());
    let environment = String::from_iter(variables.map(|(name, value)| format!("{name}={value}\n")));
    let mut all = BTreeSet::from([Login::of(&own_user(), "", "")]);
    for text in [environment].into_iter().chain(settings_in(lab.snapshot())) {
        all.extend(logins_in(&text, port));
    }
    all
}

fn settings_in(snapshot: &Snapshot) -> impl Iterator<Item = String> {
    let is_one =
        |(path, size): &(&str, u64)| *size <= LARGEST_SETTINGS && !Path::new(path).starts_with("docs");
    let texts =
        snapshot.files().filter(is_one).filter_map(|it| String::from_utf8(snapshot.content(it.0)?).ok());
    texts.filter(|it| {
        ["postgres", "psycopg", "dbname", "PGUSER", "'pg'", "\"pg\""].iter().any(|word| it.contains(word))
    })
}

fn logins_in(text: &str, port: u16) -> Vec<Login> {
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"postgres(?:ql)?(?:\+\w+)?://(?:([\w.-]+)(?::([^@\s]*))?@)?(?:localhost|127\.0\.0\.1)?(?::(\d+))?/(\w[\w-]*)",
        )
    });
    let setting = |names: &str| {
        let found =
            pattern(&format!(r#"(?i)\b(?:{names})['"]?\s*[:=]\s*(?:[\w.]+\([^,)]*,\s*)?['"]?([\w.-]+)"#))
                .captures(text)?;
        Some(found[1].to_owned())
    };
    let user = setting("user|username|pguser|db_user|postgres_user").unwrap_or_else(own_user);
    let password = setting("password|pgpassword|db_password|postgres_password").unwrap_or_default();
    let of_a_url = |url: regex::Captures| {
        let [its_user, its_password, its_port] = [1, 2, 3].map(|at| url.get(at).map(|it| it.as_str()));
        let is_here = its_port.map_or(Some(USUAL_PORT), |it| it.parse().ok()) == Some(port);
        is_here.then(|| Login::of(its_user.unwrap_or(&user), its_password.unwrap_or(&password), &url[4]))
    };
    let mut logins = Vec::from_iter(URL.captures_iter(text).filter_map(of_a_url));
    if logins.is_empty() {
        logins.push(Login::of(
            &user,
            &password,
            &setting("dbname|database|pgdatabase|db_name|postgres_db").unwrap_or_default(),
        ));
    }
    logins
}

fn own_user() -> String {
    let said = Command::new("id").arg("-un").output().map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&said).trim().into()
}

impl Login {
    fn of(user: &str, password: &str, database: &str) -> Self {
        Self { user: user.into(), password: password.into(), database: database.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_server_on_the_refused_port_is_copied() {
        let text = "A=postgresql+psycopg://ann:pw@localhost/shop\nB=postgres://bob@db.example.com/live\nC=postgres://localhost:6000/x";
        let found =
            Vec::from_iter(logins_in(text, 5432).into_iter().map(|it| [it.user, it.password, it.database]));
        assert_eq!(found, [["ann", "pw", "shop"]]);
        assert_eq!(refused_port("connect ECONNREFUSED 127.0.0.1:5432"), Some(5432));
        assert_eq!(refused_port(r#"connection to server at "db.example.com", port 5432 failed"#), None);
    }
}
