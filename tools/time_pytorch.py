"""Times the kernels of chapter 9 beside PyTorch's on a GPU, and prints the times as JSON.

usage: python tools/time_pytorch.py operators|decoder

`operators` needs an installed export of the solutions. `decoder` times transformers on the problem
of tiny-llm's speed check, with random weights.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Work = Callable[[], object]
ROUNDS = 31
ROWS, COLS = 32768, 4096
HEADS, KV_HEADS, HEAD_DIM = 32, 8, 128


def random(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, dtype=torch.bfloat16, device="cuda")


def as_graph(work: Work) -> torch.cuda.CUDAGraph:
    """A graph takes Python's own time out of the measurement, for both sides alike."""
    for _ in range(3):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return graph


def median_times(rivals: dict[str, Work]) -> dict[str, float]:
    """In milliseconds. The rivals take turns, and each starts with nothing in the L2 cache."""
    graphs = {name: as_graph(work) for name, work in rivals.items()}
    filler = random(torch.cuda.get_device_properties().L2_cache_size)
    times: dict[str, list[float]] = {name: [] for name in rivals}
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(ROUNDS):
        for name, graph in graphs.items():
            filler.sum()
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            times[name].append(start.elapsed_time(end))
    return {name: statistics.median(each) for name, each in times.items()}


def softmax(ops: Any) -> dict[str, Work]:
    x = random(ROWS, COLS)
    return {"solution": partial(ops.softmax, x), "PyTorch": partial(x.softmax, 1), "copy": x.clone}


def rms_norm(ops: Any) -> dict[str, Work]:
    x, residual, weight = random(ROWS, COLS), random(ROWS, COLS), random(COLS)

    def add_and_normalize(x: torch.Tensor, residual: torch.Tensor) -> object:
        total = x + residual
        return total, functional.rms_norm(total, [COLS], weight, 1e-5)

    return {
        "solution": partial(ops.add_rms_norm, x, residual, weight, 1e-5),
        "PyTorch": partial(add_and_normalize, x, residual),
        "torch.compile": partial(torch.compile(add_and_normalize), x, residual),
        "copy": lambda: (x.clone(), residual.clone()),
    }


def quantized_gemv(ops: Any, rows: int) -> dict[str, Work]:
    codes = torch.randint(-(2**31), 2**31, (rows, COLS // 8), dtype=torch.int32, device="cuda")
    x = random(COLS)
    return {
        "solution": partial(ops.quantized_gemv, codes, random(rows, COLS // 64), x),
        "PyTorch in BF16": partial(functional.linear, x[None], random(rows, COLS)),
    }


def attention_back_ends(
    q: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, is_causal: bool
) -> dict[str, Work]:
    def attend(back_end: SDPBackend) -> object:
        with sdpa_kernel(back_end):
            return functional.scaled_dot_product_attention(
                q.transpose(1, 2), keys, values, is_causal=is_causal, enable_gqa=True
            )

    return {
        "PyTorch's flash back end": partial(attend, SDPBackend.FLASH_ATTENTION),
        "cuDNN": partial(attend, SDPBackend.CUDNN_ATTENTION),
    }


def flash_attention(ops: Any) -> dict[str, Work]:
    batch, tokens = 4, 4096
    q = random(batch, tokens, HEADS, HEAD_DIM)
    keys, values = random(2, batch, KV_HEADS, tokens, HEAD_DIM)
    ours = partial(ops.flash_attention, q, keys, values, 0)
    return {"solution": ours, **attention_back_ends(q, keys, values, is_causal=True)}


def decode_attention(ops: Any) -> dict[str, Work]:
    batch, length = 2, 65536
    q = random(batch, HEADS, HEAD_DIM)
    keys, values = random(2, batch, KV_HEADS, length, HEAD_DIM)
    lengths = torch.full([batch], length, dtype=torch.int32, device="cuda")
    ours = partial(ops.decode_attention, q, keys, values, lengths)
    return {"solution": ours, **attention_back_ends(q[:, None], keys, values, is_causal=False)}


def time_operators() -> dict[str, dict[str, float]]:
    import kernelcraft_ops  # type: ignore[import-not-found]

    problems: dict[str, Callable[[Any], dict[str, Work]]] = {
        "softmax": softmax,
        "rms-norm": rms_norm,
        "quantized-gemv": partial(quantized_gemv, rows=204800),
        "quantized-gemv, 14,336 rows": partial(quantized_gemv, rows=14336),
        "flash-attention": flash_attention,
        "decode-attention": decode_attention,
    }
    return {name: median_times(rivals(kernelcraft_ops)) for name, rivals in problems.items()}


def time_decoder() -> dict[str, dict[str, float]]:
    import transformers  # type: ignore[import-not-found]

    shape = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=30,
        num_attention_heads=9,
        num_key_value_heads=3,
        tie_word_embeddings=True,
    )
    model = transformers.LlamaForCausalLM(shape).to("cuda", torch.bfloat16).eval()
    prompt = torch.randint(3, shape.vocab_size, (1, 32), device="cuda")
    times = []
    # A static cache makes generate() compile the model, which the first two calls are for.
    for _ in range(2 + 5):
        start = time.perf_counter()
        text = model.generate(
            prompt,
            do_sample=False,
            min_new_tokens=128,
            max_new_tokens=128,
            cache_implementation="static",
        )
        text.tolist()
        times.append(1000 * (time.perf_counter() - start))
    return {"tiny-llm": {"transformers": statistics.median(times[2:])}}


def main(what: str) -> None:
    torch.set_grad_enabled(False)
    times = {"operators": time_operators, "decoder": time_decoder}[what]()
    machine = {"device": torch.cuda.get_device_name(), "torch": torch.__version__}
    print(json.dumps({**machine, "ms": times}, indent=2))


if __name__ == "__main__":
    if sys.argv[1:] not in (["operators"], ["decoder"]):
        sys.exit(__doc__)
    main(sys.argv[1])
