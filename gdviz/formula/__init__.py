"""The formula language: grammar, syntax tree, derivatives, compiling and typesetting."""
