"""Prints the arch of the GPU that a CUDA program starts on, or fails if there is none."""

import ctypes
import sys

driver = ctypes.CDLL("libcuda.so.1")
device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
MAJOR, MINOR = 75, 76  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_*
if (
    driver.cuInit(0)
    or driver.cuDeviceGet(ctypes.byref(device), 0)
    or driver.cuDeviceGetAttribute(ctypes.byref(major), MAJOR, device)
    or driver.cuDeviceGetAttribute(ctypes.byref(minor), MINOR, device)
):
    sys.exit(1)
print(f"sm_{major.value}{minor.value}")
