//! `regreen doctor`.

use regreen_api::{Health, ProjectOptions, examine};
use regreen_core::{Cancel, Result};
use serde_json::json;

use crate::answer::{Answer, COULD_NOT_RUN};
use crate::text::{GREEN, RED, YELLOW, paint, plain};

pub fn run(options: &ProjectOptions, cancel: &Cancel) -> Result<Answer> {
    let (inner, mut checks) = (options.inner_projects(&[])?, Vec::new());
    for project in inner.iter().chain(inner.is_empty().then_some(options)) {
        checks.extend(examine(&project.workspace(&[])?, cancel)?);
    }
    let is_ready = checks.iter().all(|(_, health, _)| *health != Health::Error);
    let (mut text, mut listed) = (String::new(), Vec::new());
    for (name, health, detail) in checks {
        let (status, colour) = match health {
            Health::Ok => ("ok", GREEN),
            Health::Warning => ("warning", YELLOW),
            Health::Error => ("error", RED),
        };
        text += &format!("{} {name:<12} {}\n", paint(colour, &format!("{status:<7}")), plain(&detail));
        listed.push(json!({ "name": name, "status": status, "detail": detail }));
    }
    let json = json!({ "schema": 1, "ready": is_ready, "checks": listed });
    Ok(Answer { text, json, status: if is_ready { 0 } else { COULD_NOT_RUN } })
}
