; What JavaScript and TypeScript share. The captures are explained in docs/architecture.md.

; Scopes.

[(arrow_function) (function_expression) (function_declaration) (generator_function) (generator_function_declaration)
 (method_definition)] @scope.function
[(statement_block) (for_statement) (for_in_statement) (catch_clause) (object)] @scope.block
(class_body) @scope.class

; Definitions.

(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(function_expression name: (_) @definition.parameter)
(class_declaration name: (_) @name) @definition.class
(variable_declarator name: (identifier) @name value: (class)) @definition.class
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function)]) @definition.function
(variable_declarator name: (identifier) @name value: (object) @scope.class) @definition.variable
(variable_declarator name: (identifier) @name value: (_)? @value) @definition.variable
(method_definition "get" name: (_) @name) @definition.property @member_only
(method_definition name: (_) @name) @definition.function @member_only
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @definition.function @member_only
(pair key: (property_identifier) @name value: (identifier) @value) @definition.alias @member_only
(pair key: (property_identifier) @name value: (_) @value) @definition.variable @member_only
(object (shorthand_property_identifier) @definition.alias @value @member_only)
(assignment_expression left: (member_expression object: (this) @receiver property: (_) @name) right: (_) @value) @definition.field
((assignment_expression
  left: (member_expression object: (member_expression object: (identifier) @extended property: (_) @_prototype) property: (_) @name)
  right: (function_expression)) @definition.function
  (#eq? @_prototype "prototype"))
(return_statement (_) @result)
(arrow_function body: [(new_expression) (call_expression)] @result)

(arrow_function parameter: (_) @definition.parameter)
(catch_clause parameter: (identifier) @definition.variable)
(for_in_statement ["const" "let" "var"] left: (identifier) @definition.variable right: (_) @elements)
(array_pattern (identifier) @definition.variable)
(rest_pattern (identifier) @definition.variable)
(assignment_pattern left: (identifier) @definition.variable)
(pair_pattern value: (identifier) @definition.variable)
(shorthand_property_identifier_pattern) @definition.variable

; Imports and exports, as modules and as CommonJS.

[(import_statement) (export_statement)] @custom
(variable_declarator name: (object_pattern) value: (_)) @custom
((variable_declarator name: (identifier) value: (_) @_value) @custom (#match? @_value "^(require|await import)\\("))
((assignment_expression left: (member_expression) @_left) @custom (#match? @_left "^(module\\.)?exports\\b"))
((call_expression function: [(identifier) (import)] @_callee arguments: (arguments . (string) .)) @custom
  (#any-of? @_callee "require" "import"))

; Expressions.

[(identifier) (shorthand_property_identifier)] @reference
(this) @this
(super) @super
(member_expression object: (_) @receiver property: (_) @name) @member
(call_expression function: (_) @inner) @call
(new_expression constructor: (_) @inner) @construction
(parenthesized_expression . (_) @inner) @same
(await_expression (_) @inner) @same
(ternary_expression consequence: (_) @inner alternative: (_) @other) @either
(binary_expression left: (_) @inner operator: ["||" "??"] right: (_) @other) @either
(variable_declarator value: [(string) (template_string) (array) (regex)] @foreign)
(member_expression object: [(string) (template_string) (array) (regex)] @foreign)
