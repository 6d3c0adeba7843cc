((unsafe_block) @unsafe)
((function_modifiers "unsafe") @unsafe)
((impl_item "unsafe" @unsafe))

((call_expression function: (_) @_name arguments: (arguments (string_literal) @_program)) @shell
  (#match? @_name "Command::new$") (#match? @_program "^.(/[a-z/]*)?((ba|z|da)?sh|cmd|powershell).$"))

((macro_invocation macro: (_) @_name (token_tree . (string_literal) @_text)) @sql
  (#eq? @_name "format") (#match? @_text "(SELECT .*FROM |INSERT INTO |UPDATE .* SET |DELETE FROM |WHERE ).*\\{"))

((call_expression function: (field_expression field: (_) @_name) arguments: (_) @_arguments) @tls
  (#any-of? @_name "danger_accept_invalid_certs" "danger_accept_invalid_hostnames" "tls_danger_accept_invalid_certs")
  (#not-match? @_arguments "^.false.$"))
((scoped_identifier) @tls (#eq? @tls "SslVerifyMode::NONE"))

((scoped_identifier path: (identifier) @_name) @weak_hash (#any-of? @_name "md5" "Md5" "sha1" "Sha1"))

((match_arm pattern: (_) @_pattern value: (_) @_value) @swallowed_error (#eq? @_pattern "Err(_)") (#any-of? @_value "{}" "()"))
((expression_statement (call_expression function: (field_expression field: (_) @_name))) @swallowed_error (#eq? @_name "ok"))
