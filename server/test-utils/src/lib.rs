//! What the other crates' tests share. None of it is in the binary.

mod damage;

pub use damage::survives;
