"""What every exported operator needs: checks of its arguments, and the call of its library.

The library knows nothing of PyTorch. It takes addresses, numbers and a stream.
"""

import ctypes
from pathlib import Path

import torch

ALIGNMENT = 256  # of every array, by the exercises' contracts


class Contract:
    """The numbers of one call."""

    def __init__(self, **numbers: float) -> None:
        self.numbers = numbers

    def require(self, holds: bool, condition: str) -> None:
        if not holds:
            given = ", ".join(f"{name} = {value}" for name, value in self.numbers.items())
            raise ValueError(f"The kernel's contract requires {condition}, but {given}.")


def size(name: str, tensor: torch.Tensor, axis: int, axes: int) -> int:
    if tensor.dim() != axes:
        raise ValueError(f"{name} must be {axes}-dimensional, but is {tuple(tensor.shape)}.")
    length: int = tensor.shape[axis]
    return length


def check(name: str, tensor: torch.Tensor, dtype: torch.dtype, shape: tuple[int, ...]) -> None:
    if not tensor.is_cuda:
        raise ValueError(f"{name} must be on a GPU, but is on {tensor.device}.")
    if tensor.dtype != dtype:
        raise TypeError(f"{name} must be {dtype}, but is {tensor.dtype}.")
    if tensor.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, but has {tuple(tensor.shape)}.")


def is_plain_array(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_contiguous() and tensor.data_ptr() % ALIGNMENT == 0)


def readable(
    name: str, tensor: torch.Tensor, dtype: torch.dtype, shape: tuple[int, ...]
) -> torch.Tensor:
    """The tensor, or a copy if it is a view that a kernel cannot take."""
    check(name, tensor, dtype, shape)
    return tensor if is_plain_array(tensor) else tensor.clone(memory_format=torch.contiguous_format)


def writable(
    name: str, tensor: torch.Tensor, dtype: torch.dtype, shape: tuple[int, ...]
) -> torch.Tensor:
    check(name, tensor, dtype, shape)
    if not is_plain_array(tensor):
        raise ValueError(
            f"{name} is updated in place, so it must be contiguous and start at a multiple of "
            f"{ALIGNMENT} bytes."
        )
    return tensor


class Kernel:
    """The compiled answer that lies beside an operator's module."""

    def __init__(self, module_file: str) -> None:
        # Python would take a file that ends in .so for the module itself.
        self.entry = ctypes.CDLL(str(Path(module_file).with_suffix(".bin"))).kernelcraft_launch
        self.entry.restype = ctypes.c_char_p

    def launch(self, *arguments: torch.Tensor | ctypes.c_int | ctypes.c_float) -> None:
        """Queues the work in PyTorch's current stream, and does not wait for it."""
        devices = {each.device for each in arguments if isinstance(each, torch.Tensor)}
        if len(devices) > 1:
            raise ValueError(f"The tensors must be on one GPU, but are on {devices}.")
        (device,) = devices
        plain = [
            ctypes.c_void_p(each.data_ptr()) if isinstance(each, torch.Tensor) else each
            for each in arguments
        ]
        with torch.cuda.device(device):
            stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
            error = self.entry(device.index, stream, *plain)
        if error is not None:
            raise RuntimeError(f"CUDA error: {error.decode()}")
