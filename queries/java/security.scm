((method_invocation name: (_) @_name) @eval (#eq? @_name "eval"))

((method_invocation object: (_) @_owner name: (_) @_name) @shell (#eq? @_name "exec") (#match? @_owner "[rR]untime"))
((object_creation_expression type: (_) @_type arguments: (_) @_arguments) @shell
  (#eq? @_type "ProcessBuilder") (#match? @_arguments "sh\", *\"-c\"|\"cmd"))

(([(binary_expression left: (string_literal) right: [(identifier) (method_invocation) (field_access)])
   (method_invocation name: (_) @_name)] @sql)
  (#any-of? @_name "format" "formatted") (#match? @sql "SELECT [^\\x00]*FROM |INSERT INTO |UPDATE [^\\x00]* SET |DELETE FROM |WHERE "))

((object_creation_expression type: (_) @_type) @deserialisation (#match? @_type "(ObjectInputStream|XMLDecoder)$"))
((method_invocation name: (_) @_name) @deserialisation (#eq? @_name "enableDefaultTyping"))

((method_declaration name: (_) @_name body: (_) @_body) @tls (#eq? @_name "checkServerTrusted") (#not-match? @_body "throw|check"))
((method_invocation name: (_) @_name arguments: (_) @_arguments) @tls
  (#any-of? @_name "setHostnameVerifier" "setDefaultHostnameVerifier" "hostnameVerifier" "setSSLHostnameVerifier")
  (#match? @_arguments "-> *true|Noop|ALLOW_ALL"))

((method_invocation name: (_) @_name arguments: (argument_list . (string_literal) @_hash)) @weak_hash
  (#eq? @_name "getInstance") (#match? @_hash "^.(MD[245]|md5|SHA-?1).$"))

((import_declaration) @unsafe (#match? @unsafe "misc\\.Unsafe"))

((catch_clause (catch_formal_parameter (catch_type) @_type) body: (_) @_body) @swallowed_error
  (#any-of? @_type "Exception" "Throwable" "RuntimeException") (#not-match? @_body "throw|[lL]og|LOG|(?-u:\\b)(e|ex|t|error|exception)(?-u:\\b)"))
