//! What the other crates' tests share. None of it is in the binary.

mod damage;
pub mod fake;
mod fixture;

pub use damage::survives;
pub use fake::Fake;
pub use fixture::Fixture;
