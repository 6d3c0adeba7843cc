//! The graph, through its public interface.

mod fixture;
mod incremental;
mod live;
mod queries;
mod resolution;
