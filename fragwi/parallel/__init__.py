"""Workers, forks, Dask, the memory budget and compiled loops."""

from fragwi.parallel.blas import serial_blas
from fragwi.parallel.workers import ALL_CORES, Progress, Workers

__all__ = ["ALL_CORES", "Progress", "Workers", "serial_blas"]
