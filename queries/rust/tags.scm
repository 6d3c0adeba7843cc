; The captures are explained in docs/architecture.md.

; Scopes.

(closure_expression) @scope.block
[(block) (match_arm) (for_expression) (if_expression) (while_expression)] @scope.block
(impl_item trait: (_)? @base type: (_) @extended) @scope.extension

; Definitions.

(function_item name: (_) @name return_type: (_)? @type) @definition.function @scope.function
(function_signature_item name: (_) @name return_type: (_)? @type) @definition.function @scope.function
(macro_definition name: (_) @name) @definition.function
(struct_item name: (_) @name) @definition.class @scope.class
(enum_item name: (_) @name) @definition.class @scope.class
(union_item name: (_) @name) @definition.class @scope.class
(trait_item name: (_) @name) @definition.class @scope.class
(trait_item name: (_) @name bounds: (trait_bounds (_) @base))
(mod_item name: (_) @name body: (_) @scope.module) @definition.module
(field_declaration name: (_) @name type: (_) @type) @definition.variable
(enum_variant name: (_) @name) @definition.variable
(const_item name: (_) @name type: (_) @type) @definition.variable
(static_item name: (_) @name type: (_) @type) @definition.variable
(type_item name: (_) @name type: (_) @value) @definition.type
(associated_type name: (_) @name) @definition.type

(type_parameter name: (_) @definition.parameter)
(parameter pattern: (identifier) @name type: (_) @type) @definition.parameter
(closure_parameters (identifier) @definition.parameter)
(let_declaration pattern: (identifier) @name type: (_)? @type value: (_)? @value) @definition.variable
(for_expression pattern: (identifier) @definition.variable value: (_) @elements)
(let_condition pattern: (tuple_struct_pattern type: (_) . (identifier) @name .) value: (_) @value)
(shorthand_field_identifier) @definition.variable
; A capital letter tells a constant or a variant from a new variable.
([(tuple_pattern (identifier) @definition.variable)
  (tuple_struct_pattern (identifier) @definition.variable)
  (slice_pattern (identifier) @definition.variable)
  (match_pattern . (identifier) @definition.variable)
  (field_pattern (identifier) @definition.variable)
  (ref_pattern (identifier) @definition.variable)
  (mut_pattern (identifier) @definition.variable)
  (reference_pattern (identifier) @definition.variable)
  (captured_pattern . (identifier) @definition.variable)]
  (#match? @definition.variable "^[a-z_]"))

; A macro's arguments are bare tokens, in which paths and calls have to be found.
[(use_declaration) (extern_crate_declaration) (token_tree)] @custom
(mod_item !body) @custom
[(attribute_item) (inner_attribute_item) (lifetime) (label) (visibility_modifier)] @ignored

; Expressions.

([(identifier) (type_identifier)] @this (#eq? @this "Self"))
[(identifier) (type_identifier)] @reference
(scoped_identifier path: (self) @module)
(scoped_type_identifier path: (self) @module)
[(crate) (super)] @module
(self) @this
(scoped_identifier path: (_) @receiver name: (_) @name) @member
(scoped_type_identifier path: (_) @receiver name: (_) @name) @member
(field_expression value: (_) @receiver field: (field_identifier) @name) @member
(struct_expression name: (_) @receiver body: (field_initializer_list (field_initializer field: (field_identifier) @member)))
(struct_pattern type: (_) @receiver (field_pattern name: (_) @member))
((call_expression function: (field_expression value: (_) @inner field: (_) @_method)) @same
  (#any-of? @_method "unwrap" "expect" "clone" "as_ref" "as_mut" "iter" "iter_mut" "into_iter"))
(call_expression function: (_) @inner) @call
(macro_invocation macro: (_) @inner) @call
(struct_expression name: (_) @inner) @construction
(generic_function function: (_) @inner) @same
(parenthesized_expression (_) @inner) @same
(reference_expression value: (_) @inner) @same
(try_expression (_) @inner) @same
(await_expression (_) @inner) @same

; Types.

(reference_type type: (_) @inner) @same
(dynamic_type trait: (_) @inner) @same
(abstract_type trait: (_) @inner) @same
(array_type element: (_) @inner) @many
(generic_type type: (_) @inner type_arguments: (type_arguments . (_) @other)) @generic
[(primitive_type) (string_literal)] @foreign
