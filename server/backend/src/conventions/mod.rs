//! How each language lays out its tests, names its failures and writes a step of a scenario. The engine asks here,
//! so that it need not know any language itself. These hold for a file whichever backend runs it.

mod code;
mod failures;
mod files;
mod steps;

pub use code::{
    CONSTRUCTORS, begins_a_definition, defines_steps, is_an_import, may_skip_its_file, reaches_anything,
    starts_a_process, without_its_body,
};
pub use failures::{
    ASSERTION, STOPPED, blame_environment, is_a_hang, is_a_slip_in_the_build, is_an_import_error,
    is_an_overflow, lacks_a_name, may_need_the_network, no_project, unbound_scenario,
};
pub use files::{
    fence_name, has_named_tests, hook_files, imported_name, is_a_test, is_always_collected, is_test_support,
    module_of, names_in_a_command,
};
pub use steps::{only_rule_out, steps_before, steps_that_call, steps_that_expect, steps_that_rule_out};
