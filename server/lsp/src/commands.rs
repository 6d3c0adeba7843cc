//! The names of the server's commands.

use serde_json::Value as Json;
use tower_lsp::lsp_types::Command;

pub const REPAIR: &str = "regreen.repair";
pub const ASK_FOR_MORE: &str = "regreen.askForMore";
pub const UPDATE_TEST: &str = "regreen.updateTest";
pub const RUN_TEST: &str = "regreen.runTest";
pub const CANCEL: &str = "regreen.cancel";
pub const CHOOSE: &str = "regreen.choose";
pub const APPLY: &str = "regreen.apply";
pub const TAKE_BACK: &str = "regreen.takeBack";
pub const DISMISS: &str = "regreen.dismiss";
pub const ANSWER: &str = "regreen.answer";
pub const INFER_SPEC: &str = "regreen.inferSpec";
pub const OPEN_SPEC: &str = "regreen.openSpec";
pub const CHECK_SPEC: &str = "regreen.checkSpec";
pub const APPROVE_SPEC: &str = "regreen.approveSpec";
pub const EXPORT_SPEC: &str = "regreen.exportSpec";
pub const ROWS: &str = "regreen.rows";
pub const SETTLE_ROW: &str = "regreen.settleRow";
pub const CORRECT: &str = "regreen.correctPatch";
pub const APPROVE_CASE: &str = "regreen.approveCase";
pub const REJECT_CASE: &str = "regreen.rejectCase";
pub const GATE: &str = "regreen.gate";

pub fn command(title: &str, name: &str, argument: Json) -> Command {
    Command::new(title.to_owned(), name.to_owned(), Some(vec![argument]))
}
