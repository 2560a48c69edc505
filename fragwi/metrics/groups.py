"""How well groups of pages agree with their writers."""

import numpy as np


def adjusted_rand_index(groups: np.ndarray, writers: np.ndarray) -> float:
    """1 for the same groups and 0 for chance, from two numbers [n] for each page.

    It takes far less time than importing scikit-learn would.
    """

    def pairs(numbers: np.ndarray) -> float:
        sizes = np.unique(numbers, axis=0, return_counts=True)[1].astype(float)
        return float(sizes @ (sizes - 1) / 2)

    both, first, second = pairs(np.column_stack([groups, writers])), pairs(groups), pairs(writers)
    if first == second == both:
        return 1.0
    chance = first * second / pairs(np.zeros(len(groups)))
    return (both - chance) / ((first + second) / 2 - chance)
