//! The user's project: finding its root, copying it, reading its git history, and writing to it.
//! Nothing here runs a test.

mod cache;
mod diff;
mod git;
mod mirror;
mod snapshot;
mod timeline;
mod workspace;
mod writing;

pub use cache::{Slot, check_room, kept_folder, unpack};
pub use diff::{Diff, Found, Revised, read_diff, text_of};
pub use git::{Git, Tests};
pub use mirror::{BYTECODE, Entry, Listing, is_copy_of, mirror, remove_all};
pub use snapshot::{Change, LARGEST_SOURCE, Snapshot, SourceFile};
pub use timeline::{Commit, Content, Merged, Revision, Step};
pub use workspace::{
    PrivateDatabase, Workspace, family_of, language_of_runner, manifests_in, other_families, real_path,
};
pub use writing::{Rewrite, replace, turn_in, write, write_new};
