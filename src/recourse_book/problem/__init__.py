"""What was asked, what a method is given, and the one check on what it returns."""

from recourse_book.problem.batch import Candidates, Problem
from recourse_book.problem.relaxed import Point, Relaxed

__all__ = ["Candidates", "Point", "Problem", "Relaxed"]
