//! The user's project: finding its root, copying it, reading its git history, and writing to it.
//! Nothing here runs a test.

mod cache;
mod changes;
mod diff;
mod git;
mod mirror;
mod revision;
mod snapshot;
mod timeline;
mod workspace;
mod writing;

pub use cache::{Slot, check_room, kept_folder, unpack};
pub use changes::{Changes, Judged, head_follows, head_of};
pub use diff::{Diff, Found, Revised, read_diff, text_of};
pub use git::{Git, Tests};
pub use mirror::{BYTECODE, Entry, Listing, is_copy_of, mirror, remove_all};
pub use revision::{Change, Content, Revision};
pub use snapshot::{LARGEST_SOURCE, Snapshot, SourceFile};
pub use timeline::{Commit, Merged, Step};
pub use workspace::{
    PrivateDatabase, Workspace, family_of, has_a_manifest, language_of_runner, manifests_in, other_families,
    project_around, real_path,
};
pub use writing::{Rewrite, replace, turn_in, write, write_new};
