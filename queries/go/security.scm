((import_spec path: (_) @_path) @unsafe (#eq? @_path "\"unsafe\""))
((selector_expression operand: (identifier) @_package) @unsafe (#eq? @_package "unsafe"))

((call_expression function: (_) @_name arguments: (_) @_arguments) @shell
  (#any-of? @_name "exec.Command" "exec.CommandContext") (#match? @_arguments "sh\", *\"-c\""))

(([(call_expression function: (_) @_name arguments: (argument_list . (_) . (_)))
   (binary_expression left: [(interpreted_string_literal) (raw_string_literal)] right: [(identifier) (selector_expression) (call_expression)])] @sql)
  (#eq? @_name "fmt.Sprintf") (#match? @sql "SELECT [^\\x00]*FROM |INSERT INTO |UPDATE [^\\x00]* SET |DELETE FROM |WHERE "))

(([(keyed_element) (assignment_statement)] @tls) (#match? @tls "^[A-Za-z.]*InsecureSkipVerify *[:=] *true"))

((call_expression function: (_) @_name) @weak_hash (#any-of? @_name "md5.New" "md5.Sum" "sha1.New" "sha1.Sum"))

((if_statement condition: (_) @_condition consequence: (_) @_body) @swallowed_error
  (#eq? @_condition "err != nil") (#match? @_body "^\\{[ \\t\\n]*(return nil)?[ \\t\\n]*\\}$"))
((assignment_statement) @swallowed_error (#eq? @swallowed_error "_ = err"))
((expression_statement (call_expression function: (_) @_name)) @swallowed_error (#eq? @_name "recover"))
