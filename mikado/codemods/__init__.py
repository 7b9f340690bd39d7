"""The steps of a plan that are exact, done from the attempt and the syntax trees with no model.

They cover renames and moves in Python and TypeScript. Each is a guess until a build has passed it.
"""
