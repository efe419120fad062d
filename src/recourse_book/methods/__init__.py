"""The searches: tensors in, tensors out. They know nothing of pandas, files or plots."""

from recourse_book.methods.descent import descend
from recourse_book.methods.dice import dice_loss
from recourse_book.methods.registry import METHODS, Method, as_method
from recourse_book.methods.robust import probe_loss, roar_loss
from recourse_book.methods.wachter import wachter_loss
from recourse_book.methods.wachter_original import original_loss

__all__ = [
    "METHODS",
    "Method",
    "as_method",
    "descend",
    "dice_loss",
    "original_loss",
    "probe_loss",
    "roar_loss",
    "wachter_loss",
]
