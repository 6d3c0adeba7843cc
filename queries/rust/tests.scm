; An attribute is a sibling of its function, so it is a marker for whatever follows it.

((attribute_item (attribute . (_) @_path)) @marker
  (#match? @_path "(^|::)(test|rstest|test_case|quickcheck|wasm_bindgen_test)$"))
((attribute_item (attribute . (_) @_path)) @marker @parametrised
  (#match? @_path "(^|::)(test_case|test_matrix)$|^case(::|$)"))
((attribute_item (attribute) @_attribute) @marker
  (#match? @_attribute "^cfg_attr.*,\\s*(\\w+::)?test\\s*\\)$"))

(mod_item name: (_) @title body: (_)) @suite
