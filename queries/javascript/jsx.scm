; An element calls its component. A name in lower case is one of HTML's.

((jsx_opening_element name: (_) @ignored) (#match? @ignored "^[a-z][^.]*$"))
((jsx_self_closing_element name: (_) @ignored) (#match? @ignored "^[a-z][^.]*$"))
(jsx_opening_element name: (_) @inner) @call
(jsx_self_closing_element name: (_) @inner) @call
(jsx_closing_element) @ignored
