; The captures are explained in docs/architecture.md. Where two patterns define one name, the first gives its kind.

; Scopes. A function's defaults and annotations, which come before its body, are read outside it.

(lambda body: (_) @body) @scope.function
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope.block
(global_statement (identifier) @nonlocal)
(nonlocal_statement (identifier) @nonlocal)

; Definitions.

((decorated_definition (decorator) @_decorator definition: (function_definition name: (_) @name)) @definition.property
  (#match? @_decorator "(property|\\.setter|\\.deleter)\\s*$"))
((decorated_definition (decorator) @_decorator definition: (function_definition name: (_) @name)) @definition.fixture
  (#match? @_decorator "^@(\\w+\\.)?fixture\\b"))
((decorated_definition (decorator) @_decorator definition: (function_definition name: (_) @name)) @automatic
  (#match? @_decorator "\\bautouse\\s*=\\s*True"))
((class_definition name: (_) @name body: (block (expression_statement (assignment left: (_) @_left right: (false))))) @abstract
  (#eq? @_left "__test__"))
(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @definition.function @scope.function
(class_definition name: (_) @name body: (_) @body) @definition.class @scope.class
(decorated_definition definition: (_ name: (_) @name)) @extent
(class_definition name: (_) @name superclasses: (argument_list (_) @base))
(return_statement (_) @result)
(yield . (_) @yielded)

((parameters . (identifier) @definition.receiver) (#any-of? @definition.receiver "self" "cls" "mcs"))
(parameters (identifier) @definition.parameter)
(lambda_parameters (identifier) @definition.parameter)
(default_parameter name: (identifier) @definition.parameter)
(typed_parameter . (identifier) @name type: (_) @type) @definition.parameter
(typed_default_parameter name: (_) @name type: (_) @type) @definition.parameter
(list_splat_pattern (identifier) @definition.parameter)
(dictionary_splat_pattern (identifier) @definition.parameter)

(assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @definition.variable
(assignment
  left: (attribute object: (identifier) @receiver attribute: (_) @name) type: (_)? @type right: (_)? @value) @definition.field
(pattern_list (identifier) @definition.variable)
(pattern_list (attribute object: (identifier) @receiver attribute: (_) @name) @definition.field)
(tuple_pattern (identifier) @definition.variable)
(list_pattern (identifier) @definition.variable)
(named_expression name: (_) @name value: (_) @value) @definition.variable
(for_statement left: (identifier) @definition.variable right: (_) @elements)
(for_in_clause left: (identifier) @definition.variable)
(as_pattern . (_) @value alias: (as_pattern_target (identifier) @name)) @definition.variable
(type_alias_statement left: (type (identifier) @name) right: (_) @value) @definition.variable

[(import_statement) (import_from_statement)] @custom
(future_import_statement) @ignored

; Expressions.

(identifier) @reference
(attribute object: (_) @receiver attribute: (_) @name) @member
((attribute object: (call function: (identifier) @_callee) @super) (#eq? @_callee "super"))
((decorator (call function: (attribute attribute: (_) @_mark) arguments: (argument_list (string (string_content) @fixture))))
  (#eq? @_mark "usefixtures"))
(keyword_argument name: (_) @ignored)
(call function: (_) @inner) @call
(parenthesized_expression . (_) @inner) @same
(await (_) @inner) @same
(boolean_operator left: (_) @inner right: (_) @other) @either
(conditional_expression . (_) @inner (_) @other .) @either
(assignment right: (assignment right: (_) @inner) @same)
(assignment right: [(string) (list) (dictionary) (set) (tuple) (list_comprehension) (dictionary_comprehension)] @foreign)
(attribute object: (string) @foreign)
(subscript value: (_) @inner . subscript: (_) @other) @generic

; Types.

(generic_type . (_) @inner (type_parameter . (_) @other)) @generic
(type (binary_operator left: (_) @inner right: (_) @other) @either)
(union_type . (_) @inner (_) @other) @either
(member_type . (_) @receiver (identifier) @name) @member
(type (string) @custom)
((generic_type . (_) @_name (type_parameter) @ignored) (#eq? @_name "Literal"))
