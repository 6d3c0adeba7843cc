//! What the client can do, boiled down once.

use std::path::PathBuf;

use serde_json::Value as Json;
use tower_lsp::lsp_types::{InitializeParams, ResourceOperationKind};

use crate::positions::Units;

#[derive(Default)]
pub struct Capabilities {
    pub units: Units,
    pub confirmation: Confirmation,
    pub has_progress: bool,
    pub can_ask: bool,
    pub creates_files: bool,
    pub watches_files: bool,
    /// From the `python` initialization option.
    pub python: Option<PathBuf>,
    pub shows: Shows,
}

/// How the user gets to see an edit before it lands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Confirmation {
    /// The client would apply it at once, so it is only offered as an action.
    #[default]
    None,
    /// Each edit is annotated.
    Annotated,
    /// VS Code leaves annotated edits unticked in its preview, so only an empty extra edit is annotated.
    Preview,
}

impl Capabilities {
    pub fn of(params: &InitializeParams) -> Self {
        let client = &params.capabilities;
        let edits = client.workspace.as_ref().and_then(|workspace| workspace.workspace_edit.as_ref());
        let name = params.client_info.as_ref().map_or("", |info| &info.name).to_lowercase();
        let confirmation = match edits.and_then(|edits| edits.change_annotation_support.as_ref()) {
            _ if name.contains("helix") => Confirmation::None,
            Some(_)
                if ["visual studio code", "code-server", "codium", "code - oss", "cursor"]
                    .iter()
                    .any(|n| name.contains(n)) =>
            {
                Confirmation::Preview
            }
            Some(_) => Confirmation::Annotated,
            None => Confirmation::None,
        };
        let watcher = client.workspace.as_ref().and_then(|workspace| workspace.did_change_watched_files);
        let offered = client.general.as_ref().and_then(|general| general.position_encodings.as_deref());
        Self {
            units: Units::negotiate(offered.unwrap_or_default()),
            confirmation,
            creates_files: (edits.and_then(|edits| edits.resource_operations.as_ref()))
                .is_some_and(|operations| operations.contains(&ResourceOperationKind::Create)),
            can_ask: client.window.as_ref().is_some_and(|window| window.show_message.is_some()),
            has_progress: client.window.as_ref().and_then(|window| window.work_done_progress) == Some(true),
            // Helix says that it watches files, but reports only its own writes.
            watches_files: watcher.and_then(|watcher| watcher.dynamic_registration) == Some(true)
                && !name.contains("helix"),
            shows: params
                .initialization_options
                .as_ref()
                .map(|it| Shows::of(&it["shows"]))
                .unwrap_or_default(),
            python: params
                .initialization_options
                .as_ref()
                .and_then(|options| options["python"].as_str())
                .map(PathBuf::from),
        }
    }
}

/// From the initialization option `shows`.
#[derive(Clone, Copy, Default)]
pub struct Shows {
    pub reports: bool,
    pub patches: bool,
    pub questions: bool,
    pub reviews: bool,
    pub verdicts: bool,
    /// Commands, as links in a hover.
    pub links: bool,
}

impl Shows {
    pub fn of(listed: &Json) -> Self {
        let has = |name: &str| listed.as_array().is_some_and(|all| all.iter().any(|it| it == name));
        Self {
            reports: has("reports"),
            patches: has("patches"),
            questions: has("questions"),
            reviews: has("reviews"),
            verdicts: has("verdicts"),
            links: has("links"),
        }
    }
}
