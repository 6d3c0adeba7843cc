((call function: (_) @_name) @eval (#any-of? @_name "eval" "exec" "builtins.eval" "builtins.exec"))
((import_from_statement module_name: (_) @_module name: (_) @_name) @eval
  (#eq? @_module "builtins") (#match? @_name "^(eval|exec)( |$)"))

((call function: (attribute attribute: (_) @_name) arguments: (argument_list . (_))) @shell
  (#any-of? @_name "system" "popen" "getoutput" "getstatusoutput" "create_subprocess_shell"))
((keyword_argument name: (_) @_name value: (_) @_value) @shell (#eq? @_name "shell") (#not-match? @_value "^(False|None|0|[\"'].*)$"))
((list . (string) @_shell . (string) @_flag) @shell
  (#any-of? @_flag "\"-c\"" "'-c'") (#match? @_shell "^.(/[a-z/]*)?(ba|z|da)?sh.$"))
((import_from_statement module_name: (_) @_module name: (_) @_name) @shell
  (#any-of? @_module "os" "subprocess") (#match? @_name "^(system|popen|getoutput|getstatusoutput)( |$)"))

; Prose has "select" and "from" too, so small letters count only with a third sign of SQL.
(([(string (interpolation))
   (concatenated_string (string (interpolation)))
   (binary_operator left: [(string) (concatenated_string)] right: [(identifier) (call) (attribute) (subscript) (tuple) (dictionary) (parenthesized_expression)])
   (call function: (attribute object: [(string) (parenthesized_expression)] attribute: (_) @_format))] @sql)
  (#eq? @_format "format")
  (#match? @sql "(?s-u:\\b)(SELECT [^\\x00]*FROM |INSERT INTO |UPDATE [^\\x00]* SET |DELETE FROM |DROP TABLE |WHERE |ORDER BY |select [^\\x00]*from [^\\x00]*where |select \\* from |insert into [^\\x00]*values|update [^\\x00]* set [^\\x00]*=|delete from [^\\x00]*where )"))

((call function: (_) @_name) @deserialisation
  (#any-of? @_name "pickle.load" "pickle.loads" "pickle.Unpickler" "cPickle.loads" "dill.load" "dill.loads" "marshal.load"
    "marshal.loads" "shelve.open" "jsonpickle.decode" "yaml.unsafe_load" "yaml.full_load" "joblib.load" "pd.read_pickle"))
((call function: (_) @_name arguments: (_) @_arguments) @deserialisation
  (#any-of? @_name "yaml.load" "yaml.load_all") (#not-match? @_arguments "(Safe|Base)Loader"))
((import_from_statement module_name: (_) @_module name: (_) @_name) @deserialisation
  (#any-of? @_module "pickle" "dill" "marshal" "yaml") (#match? @_name "^(loads?|Unpickler|unsafe_load)( |$)"))
((aliased_import name: (_) @_module) @deserialisation (#any-of? @_module "pickle" "dill" "marshal"))

((keyword_argument name: (_) @_name value: (false)) @tls (#any-of? @_name "verify" "verify_ssl" "check_hostname" "ssl_verify" "validate_certs"))
((assignment left: (attribute attribute: (_) @_name) right: (false)) @tls (#any-of? @_name "verify" "check_hostname"))
((identifier) @tls (#any-of? @tls "CERT_NONE" "_create_unverified_context"))

((call function: (_) @_name arguments: (_) @_arguments) @weak_hash
  (#any-of? @_name "hashlib.md5" "hashlib.sha1" "md5" "sha1" "MD5.new" "SHA1.new" "hashes.MD5" "hashes.SHA1")
  (#not-match? @_arguments "usedforsecurity *= *False"))
((call function: (_) @_name arguments: (_) @_arguments) @weak_hash
  (#eq? @_name "hashlib.new") (#match? @_arguments "^..(md[45]|MD[45]|sha1|SHA1)[\"']") (#not-match? @_arguments "usedforsecurity *= *False"))

; A handler for every error must raise, log, or use the error.
((except_clause (block) @_body) @swallowed_error
  (#match? @swallowed_error "^except *(:|[^:]*(?-u:\\b)(Base)?Exception(?-u:\\b)[^:]*:)")
  (#not-match? @_body "(?-u:\\b)(raise|_?(log|LOG|warn|print)[a-zA-Z_]*|traceback|err|error|e|ex|exc|exception)(?-u:\\b)"))
((call function: (_) @_name arguments: (argument_list (identifier) @_error)) @swallowed_error
  (#any-of? @_name "suppress" "contextlib.suppress") (#any-of? @_error "Exception" "BaseException"))
