"""Who said what about which attempt, whether it came from a run or from a table."""

from sixfold.ratings.loading import Rated, TableOptions, load
from sixfold.ratings.ratings import Ratings, Table

__all__ = ["Rated", "Ratings", "Table", "TableOptions", "load"]
