"""Recipes: YAML in, validated choices of components out."""

from vadframe.recipe.loading import Overrides, RecipeSource, load_recipe
from vadframe.recipe.nodes import parse_value
from vadframe.recipe.settings import Branch, Choice, Recipe

__all__ = ["Branch", "Choice", "Overrides", "Recipe", "RecipeSource", "load_recipe", "parse_value"]
