(([(call_expression function: (_) @_name) (new_expression constructor: (_) @_name)] @eval)
  (#any-of? @_name "eval" "Function" "window.eval" "globalThis.eval" "vm.runInThisContext" "vm.runInNewContext"))

((call_expression function: (_) @_name) @shell
  (#any-of? @_name "exec" "execSync" "child_process.exec" "child_process.execSync" "cp.exec" "cp.execSync"))
((call_expression function: (member_expression object: (call_expression) @_module property: (_) @_name)) @shell
  (#any-of? @_name "exec" "execSync") (#match? @_module "child_process"))
((pair key: (_) @_name value: (true)) @shell (#eq? @_name "shell"))

; A tagged template is a call's `arguments`, and passes its values apart from the text.
(([(arguments (template_string (template_substitution)) @sql)
   (variable_declarator value: (template_string (template_substitution)) @sql)
   (return_statement (template_string (template_substitution)) @sql)
   (binary_expression left: (string) right: [(identifier) (member_expression) (call_expression)]) @sql])
  (#match? @sql "SELECT [^\\x00]*FROM |INSERT INTO |UPDATE [^\\x00]* SET |DELETE FROM |WHERE |select [^\\x00]*from [^\\x00]*where "))

((call_expression function: (_) @_name) @deserialisation (#any-of? @_name "unserialize" "serialize.unserialize" "funcster.deepDeserialize"))

((pair key: (_) @_name value: (false)) @tls (#any-of? @_name "rejectUnauthorized" "strictSSL"))
((assignment_expression left: (_) @_name) @tls (#match? @_name "NODE_TLS_REJECT_UNAUTHORIZED"))

((call_expression function: (_) @_name arguments: (arguments . (string (string_fragment) @_hash))) @weak_hash
  (#any-of? @_hash "md4" "md5" "sha1" "MD5" "SHA1" "SHA-1") (#match? @_name "(createHash|digest)$"))

((catch_clause body: (_) @_body) @swallowed_error (#not-match? @_body "throw|reject|console|[lL]og|(?-u:\\b)(e|ex|err|error)(?-u:\\b)"))
((call_expression function: (member_expression property: (_) @_name) arguments: (arguments (arrow_function body: (_) @_body))) @swallowed_error
  (#eq? @_name "catch") (#match? @_body "^(\\{ *\\}|null|undefined)$"))
