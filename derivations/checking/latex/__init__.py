"""LaTeX to syntax trees with positions. Nothing here knows what a formula means.

The stages are `lexer`, `macros`, `layout` (drop what only affects the look), `rows` (cut a
display into statements and their sides) and `parser` (one side to a tree).
"""
