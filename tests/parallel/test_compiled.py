from fragwi.parallel.compiled import compiled


def test_code_that_has_nowhere_to_be_cached_still_runs():
    # Numba finds no folder for a function without a file, as for a wholly read-only system.
    names = {}
    exec("def double(number): return 2 * number", names)
    assert compiled(names["double"])(21) == 42
