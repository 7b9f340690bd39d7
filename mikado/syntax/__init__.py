"""What a source file declares, imports and refers to, in the same terms for every language.

Importing this package loads no grammar. Only `mikado.syntax.parsing` does, and the worker runs it
in a process of its own.
"""
