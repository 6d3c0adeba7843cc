//! What the sandbox keeps from a test, as far as its words and its code tell.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use regreen_core::config_file;

use crate::lab::{Lab, withheld_variables};
use crate::pattern;

static SKIPPED_ANYWHERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"mark\.skip\b|@(unittest\.)?skip\(|\b(it|test)\.(skip|todo)\(|\bxit\(|#\[ignore|@(Disabled|Ignore)\b",
    )
});
static REASON_OF_ANYWHERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)expected to fail|could not import|windows|win32|macos|darwin|python ?[<>=]* ?\d")
});
static FAILS_TO_CONNECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)connection ?refused|ECONNREFUSED|Connect(ion)?(Error|Exception)|(could ?not|cannot|can't|failed to) connect",
        r"|gaierror|URLError|\bENOTFOUND|EAI_AGAIN|UnknownHost|name resolution|unreachable|dial tcp|fetch failed",
    ))
});
static DENIED_TO_CONNECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"connect EACCES (127\.0\.0\.1|::1)|(127\.0\.0\.1|\[::1\]):\d+: connect: permission denied")
});
static WANTS_A_SERVER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(server|service|database|network|internet|offline|docker|redis|postgres|mysql|mongo)")
});
static CONNECTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"localhost|127\.0\.0\.1|socket\.socket|create_connection|urlopen|\b(requests|httpx|http|axios)\.(get|post|Get|Post)\(",
        r"|net\.(Dial|connect|createConnection)|TcpStream|new Socket\(|\bfetch\(",
    ))
});
static FINDS_HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\.home\(\)|expanduser|homedir|UserHomeDir|user\.home|home_dir|\bHOME\b|["']~/"#)
});
static FAILS_TO_WRITE: LazyLock<Regex> = LazyLock::new(|| pattern("Read-only file system|EROFS"));
/// A skip for want of a variable, such as `skipif(not os.environ.get("RUN_SLOW"))`.
static OPTS_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?:not os\.(?:environ\.get|getenv)\(["']|!process\.env\.)([A-Z_0-9]+)"#,
        r#"|["']([A-Z_0-9]+)["'](?: not in os\.environ|\) (?:is None|== ""|!= ["']))"#,
    ))
});

#[derive(PartialEq, Eq)]
pub enum Lack {
    Variable(String),
    /// From the user's home.
    File(String),
    Network,
    /// Landlock cannot tell a test's own server from any other.
    Loopback,
    Writing,
}

/// What shows why a test did not pass.
pub struct Signs<'s> {
    /// Its failure, or the reason for its skip.
    pub said: String,
    pub is_skipped: bool,
    pub own_code: &'s str,
    /// That, what its file has besides tests, and the files that it names.
    pub code: String,
}

impl Signs<'_> {
    pub fn lack(&self, lab: &Lab) -> Option<Lack> {
        let (Self { said, is_skipped, code, .. }, settings) = (self, &lab.workspace().settings);
        if *is_skipped && self.is_skipped_for_the_user(lab) {
            return None;
        }
        let is_named =
            |name: &&str| std::env::var_os(name).is_some() && (said.contains(name) || code.contains(name));
        if let Some(name) = withheld_variables(settings).find(is_named) {
            return Some(Lack::Variable(name.into()));
        }
        if FINDS_HOME.is_match(code)
            && let Some(path) = hidden_in_home(lab, code)
        {
            return Some(Lack::File(path));
        }
        if lab.sandbox().is_closed() && !lab.sandbox().level().mounts() && DENIED_TO_CONNECT.is_match(said) {
            return Some(Lack::Loopback);
        }
        let needs_a_server = FAILS_TO_CONNECT.is_match(said)
            || (*is_skipped && WANTS_A_SERVER.is_match(said))
            || CONNECTS.is_match(code);
        if needs_a_server && lab.sandbox().is_closed() {
            return Some(Lack::Network);
        }
        FAILS_TO_WRITE.is_match(said).then_some(Lack::Writing)
    }

    fn is_skipped_for_the_user(&self, lab: &Lab) -> bool {
        let is_unset =
            |name: &str| std::env::var_os(name).is_none() && !lab.workspace().settings.env.contains_key(name);
        let lacks_a_variable = |code: &str| {
            OPTS_IN
                .captures_iter(code)
                .any(|it| it.get(1).or(it.get(2)).is_some_and(|name| is_unset(name.as_str())))
        };
        // A mark that is defined once, for a module or for many tests, stands before the reason that it gives.
        let reason = self.said.trim_start_matches("Skipped: ");
        let mark = self
            .code
            .split_once(reason)
            .filter(|_| !reason.is_empty())
            .and_then(|(before, _)| before.rsplit_once("skipif("));
        SKIPPED_ANYWHERE.is_match(self.own_code)
            || REASON_OF_ANYWHERE.is_match(&self.said)
            || lacks_a_variable(self.own_code)
            || mark
                .is_some_and(|(_, condition)| condition.lines().count() <= 3 && lacks_a_variable(condition))
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = config_file();
        let users = file.display();
        match self {
            Self::Variable(name) => write!(f, "withholds {name}: `lend.variables = [\"{name}\"]` in {users}"),
            Self::File(path) => write!(f, "hides ~/{path}: `lend.files = [\"~/{path}\"]` in {users}"),
            Self::Network => write!(f, "has no network: `network = true` in regreen.toml"),
            Self::Loopback => write!(f, "forbids even local connections: installing bubblewrap"),
            Self::Writing => write!(f, "lets it write only to the project: REGREEN_SANDBOX=copy"),
        }?;
        write!(f, " lets it run")
    }
}

/// The first path in the user's home that the texts in quotes on a line spell, as far as it exists, unless it is lent.
fn hidden_in_home(lab: &Lab, code: &str) -> Option<String> {
    let (workspace, home) = (lab.workspace(), std::env::home_dir()?);
    let exists =
        |path: &str| path.contains(char::is_alphanumeric) && !path.contains("..") && home.join(path).exists();
    let on_a_line =
        |line: &str| {
            let texts =
                line.split(['"', '\'', '`']).skip(1).step_by(2).map(|it| it.rsplit('}').next().unwrap_or(it));
            let mut parts = texts
                .map(|it| it.trim_start_matches("$HOME").trim_start_matches(['~', '/']))
                .skip_while(|it| !exists(it));
            let first = parts.next()?.to_owned();
            Some(parts.fold(first, |path, part| {
                Some(format!("{path}/{part}")).filter(|it| exists(it)).unwrap_or(path)
            }))
        };
    let is_hidden = |path: &String| {
        let (place, mut lent) =
            (home.join(path), workspace.settings.lent.files.iter().map(|it| workspace.placed(it)));
        !lent.any(|it| it.starts_with(&place) || place.starts_with(it)) && !workspace.root.starts_with(&place)
    };
    code.lines().filter_map(on_a_line).find(is_hidden)
}

#[cfg(test)]
mod tests {
    use super::FAILS_TO_CONNECT;

    #[test]
    fn a_file_that_is_not_found_is_no_host() {
        assert!(FAILS_TO_CONNECT.is_match("Error: getaddrinfo ENOTFOUND db"));
        assert!(
            !FAILS_TO_CONNECT.is_match("FileNotFoundError: a")
                && !FAILS_TO_CONNECT.is_match("ModuleNotFoundError: a")
        );
    }
}
