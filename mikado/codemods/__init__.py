"""The steps of a plan that are exact, done from the attempt and the syntax trees with no model.

They cover renames and moves in Python and TypeScript. Each is a guess until a build has passed it.
"""

from mikado.codemods.draft import NotExact, Texts
from mikado.codemods.shims import marker, without_shims
from mikado.codemods.steps import Attempt, Step

__all__ = ["Attempt", "NotExact", "Step", "Texts", "marker", "without_shims"]
