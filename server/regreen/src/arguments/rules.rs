//! The grammar of `regreen case` and `regreen sketch`.

use std::path::PathBuf;

use clap::Subcommand;

use super::options::{Effort, Model, Sources};

#[derive(Subcommand)]
pub enum CaseCommand {
    /// List the cases in .regreen/cases, the regression set among them, and those that conflict
    List,
    /// Copy a feature there, with a draft of its revision of the sketch; it gates nothing until it is approved
    Add {
        file: PathBuf,
        /// A unified diff that the case is meant to reject; it is kept as a known-wrong patch
        #[arg(long, value_name = "FILE")]
        wrong: Option<PathBuf>,
        #[command(flatten)]
        model: Model,
    },
    /// Say that a run's patch is wrong, and get a case to complete
    Wrong {
        /// The id that `regreen history` lists
        run: i64,
    },
    /// Show a case, and what approving it would do to the sketch
    Show { id: String },
    /// Make a case gate every later patch, and revise the sketch; a terminal is shown both and asked first
    Approve { id: String },
    /// Keep a case from gating any patch, and take its revision back
    Reject { id: String },
    /// Keep an approved case in the regression set
    Pin { id: String },
    /// Let `curate` decide whether a case is in the regression set
    Unpin { id: String },
    /// Choose a small regression set that rejects every known-wrong patch
    Curate,
}

#[derive(Subcommand)]
pub enum SketchCommand {
    /// Print the clauses of .regreen/sketch.md, each with its cases
    Show {
        /// Only those that govern this function, class or file
        symbol: Option<String>,
    },
    /// Have a model or an agent write a function or a class afresh from the sketch and its anchors, and gate it
    Rebuild {
        /// `total`, `Cart.total`, `shop.cart.total` or `cart.py::total`
        symbol: String,
        /// Write the patch, if its file has not changed meanwhile
        #[arg(long)]
        apply: bool,
        #[command(flatten)]
        effort: Effort,
        #[command(flatten)]
        sources: Sources,
    },
}
