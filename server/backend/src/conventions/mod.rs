//! How each language lays out its tests, names its failures and writes a step of a scenario. The engine asks here,
//! so that it need not know any language itself. These hold for a file whichever backend runs it.

mod code;
mod failures;
mod files;
mod imports;
mod printed;
mod steps;
mod surroundings;
mod uses;

pub use code::{
    CONSTRUCTORS, begins_a_definition, defines_steps, is_a_query, is_a_receiver, is_a_usual_member,
    is_an_import, looks_like_a_helper, may_skip_its_file, names_a_runner, reaches_anything, signature,
    starts_a_process, starts_a_server, turns_a_test_off, without_its_body,
};
pub use failures::{
    ASSERTION, STOPPED, blame_environment, is_a_changed_interface, is_a_hang, is_a_slip_in_the_build,
    is_an_import_error, is_an_overflow, lacks_a_name, may_need_the_network, no_project, unbound_scenario,
    without_foreign_frames,
};
pub use files::{
    fence_name, has_named_tests, hook_files, imported_name, is_a_document, is_a_snapshot, is_a_template,
    is_a_test, is_a_tool, is_always_collected, is_data, is_needed_to_build, is_test_support,
    lies_in_the_unbuilt, may_hold_tests, module_of, names_in_a_command, words_mistaken_for,
};
pub use imports::{Move, homes_of, module_word};
pub use printed::{
    Literal, Mismatch, is_a_server_error, literals_in, mismatches, truth_in, uses_a_snapshot, with_a_field,
};
pub use steps::{only_rule_out, steps_before, steps_that_call, steps_that_expect, steps_that_rule_out};
pub use surroundings::{Deprecation, Surroundings, years_in};
pub use uses::{empty_value, is_a_lookup, is_an_error_value, renamed_property, results_in};
