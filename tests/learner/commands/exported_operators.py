"""Tests an installed export of the solutions. export.cpp runs it.

The simulator runs the exported kernels on real CUDA tensors, but none of PyTorch's own. So there
each operator gets a version for the CPU that copies to the device and back, and what needs
PyTorch's arithmetic uses that.
"""

import os
import re
import unittest
from pathlib import Path

import kernelcraft_ops as ops
import torch
import transformers

IS_SIMULATED = "libcudart" in os.environ.get("LD_PRELOAD", "")
DEVICE = "cpu" if IS_SIMULATED else "cuda"
LESSON = Path(__file__).parents[3] / "chapters/09-language-model/README.md"


def random(*shape):
    return torch.randn(*shape).bfloat16()


def moved(values, device):
    return [v.to(device, copy=True) if isinstance(v, torch.Tensor) else v for v in values]


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]


def softmax(x):
    return x.float().softmax(1)


def add_rms_norm(x, residual, weight, epsilon):
    total = x + residual
    return total, torch.rms_norm(total.float(), weight.shape, weight.float(), epsilon)


def rope_cache(qkv, lengths, frequencies, k_cache, v_cache, q_heads):
    positions = lengths[:, None] + torch.arange(qkv.shape[1])
    turn = torch.exp(1j * positions[:, :, None, None] * frequencies)
    turned = torch.complex(*qkv.float().chunk(2, 3)) * turn
    turned = torch.cat([turned.real, turned.imag], 3).bfloat16()
    first_value = q_heads + k_cache.shape[1]
    for b, slots in enumerate(positions):
        k_cache[b][:, slots] = turned[b, :, q_heads:first_value].transpose(0, 1)
        v_cache[b][:, slots] = qkv[b, :, first_value:].transpose(0, 1)
    return turned[:, :, :q_heads]


def quantized_gemv(codes, scales, x):
    steps = (codes[:, :, None] >> torch.arange(0, 32, 4) & 15).flatten(1) - 8
    return steps * scales.float().repeat_interleave(64, 1) @ x.float()


def swiglu(x, gate, up):
    return torch.nn.functional.silu(x.float() @ gate.float().T) * (x.float() @ up.float().T)


def attention(q, keys, values, visible):
    tensors = [each.float() for each in (q.transpose(1, 2), keys, values)]
    attend = torch.nn.functional.scaled_dot_product_attention
    return attend(*tensors, attn_mask=visible, enable_gqa=True).transpose(1, 2)


def flash_attention(q, keys, values, past):
    last = past + torch.arange(q.shape[1])
    return attention(q, keys, values, torch.arange(keys.shape[2]) <= last[:, None])


def decode_attention(q, keys, values, lengths):
    visible = torch.arange(keys.shape[2]) < lengths[:, None, None, None]
    return attention(q[:, None], keys, values, visible)[:, 0]


def sample_token(logits, uniform, temperature, top_k, top_p):
    ranked, tokens = logits.double().sort(descending=True, stable=True)
    sums = (ranked[:, :top_k] / temperature).softmax(1).cumsum(1)
    kept = sums.gather(1, (sums < top_p).sum(1, keepdim=True))
    return tokens.gather(1, (sums <= uniform[:, None] * kept).sum(1, keepdim=True))[:, 0]


def examples():
    """For each operator, what it computes in PyTorch's words, and arguments on the CPU."""
    torch.manual_seed(1)
    lengths = torch.tensor([4, 1], dtype=torch.int32)
    caches = [random(2, 2, 9, 64), random(2, 2, 9, 64)]
    codes = torch.randint(-(2**31), 2**31, (5, 16), dtype=torch.int32)
    return {
        softmax: [random(3, 77)],
        add_rms_norm: [random(3, 72), random(3, 72), random(72), 0.25],
        rope_cache: [random(2, 3, 8, 64), lengths, torch.rand(32), *caches, 4],
        quantized_gemv: [codes, random(5, 2), random(128)],
        swiglu: [random(5, 24), random(16, 24), random(16, 24)],
        flash_attention: [random(2, 3, 4, 64), *caches, 5],
        decode_attention: [random(2, 4, 64), *caches, lengths],
        sample_token: [random(6, 100), torch.rand(6), 0.7, 20, 0.8],
    }


def add_version_for_the_cpu(name):
    operator = getattr(ops, name)
    parameters = getattr(torch.ops.kernelcraft, name).default._schema.arguments

    @operator.register_kernel("cpu")
    def _(*arguments):
        on_device = moved(arguments, "cuda")
        results = moved(listed(operator(*on_device)), "cpu")
        for parameter, argument, copy in zip(parameters, arguments, on_device, strict=True):
            if parameter.is_write:
                argument.copy_(copy)
        return tuple(results) if len(results) > 1 else results[0]


class Operators(unittest.TestCase):
    def assert_computes(self, function, reference, arguments, device):
        given, expected = moved(arguments, device), moved(arguments, "cpu")
        found = moved(listed(function(*given)) + given, "cpu")
        for actual, wanted in zip(found, listed(reference(*expected)) + expected, strict=True):
            if isinstance(actual, torch.Tensor):
                torch.testing.assert_close(actual, wanted.to(actual.dtype), rtol=2**-6, atol=2**-7)

    def for_each_operator(self, check):
        for reference, arguments in examples().items():
            with self.subTest(reference.__name__):
                check(getattr(ops, reference.__name__), reference, arguments)

    def test_every_operator_has_an_example(self):
        exported = {name[3:] for name in vars(ops) if name.startswith("op_")}
        self.assertEqual(exported, {reference.__name__ for reference in examples()})

    def test_results(self):
        self.for_each_operator(lambda *case: self.assert_computes(*case, "cuda"))

    def test_opcheck(self):
        self.for_each_operator(
            lambda operator, _, arguments: torch.library.opcheck(operator, moved(arguments, DEVICE))
        )

    def test_compile(self):
        def check(operator, reference, arguments):
            torch.compiler.reset()
            compiled = torch.compile(lambda *given: operator(*given), fullgraph=True)
            self.assert_computes(compiled, reference, arguments, DEVICE)

        self.for_each_operator(check)

    def test_work_goes_into_the_current_stream(self):
        # Only what is queued in the capturing stream becomes part of the graph.
        x, later = random(2, 40).cuda(), random(2, 40)
        ops.softmax(x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = ops.softmax(x)
        x.copy_(later)
        graph.replay()
        torch.testing.assert_close(y.cpu(), softmax(later).bfloat16())

    def test_a_view_is_read_through_a_copy(self):
        x = random(4, 9)
        torch.testing.assert_close(ops.softmax(x.cuda()[1:]).cpu(), softmax(x[1:]).bfloat16())

    def test_empty_tensors(self):
        self.assertEqual(ops.softmax(random(0, 8).cuda()).shape, (0, 8))

    def test_bad_arguments_are_named(self):
        def refused(reference, index, value, message):
            arguments = moved(examples()[reference], "cuda")
            arguments[index] = value
            with self.assertRaisesRegex((TypeError, ValueError), re.escape(message)):
                getattr(ops, reference.__name__)(*arguments)

        refused(softmax, 0, torch.rand(3, 8).cuda(), "x must be torch.bfloat16")
        refused(softmax, 0, random(8).cuda(), "x must be 2-dimensional")
        refused(add_rms_norm, 2, random(64).cuda(), "weight must have the shape (72,)")
        refused(add_rms_norm, 2, random(72), "weight must be on a GPU")
        refused(add_rms_norm, 3, float("nan"), "epsilon = nan")
        refused(sample_token, 3, 2**32 + 1, "requires 1 <= top_k <= 1024")
        refused(rope_cache, 5, 3, "qkv must have the shape (2, 3, 7, 64)")
        refused(rope_cache, 4, random(2, 2, 18, 64).cuda()[:, :, ::2], "v_cache is updated in")

    def test_the_lesson_swaps_the_norms_of_a_llama(self):
        torch.manual_seed(1)
        sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 2}
        config = transformers.LlamaConfig(vocab_size=50, num_hidden_layers=2, **sizes)
        model = transformers.LlamaForCausalLM(config).to(DEVICE, torch.bfloat16)
        model.model.norm.weight.data.normal_()
        prompt = torch.tensor([[3, 1, 4]], device=DEVICE)
        before = model(prompt).logits

        lesson = {}
        code = re.search(r"```python\n([^`]*def swap_norms[^`]*)```", LESSON.read_text())[1]
        exec(code, lesson)  # noqa: S102 (it is the course's own page)
        lesson["swap_norms"](model)
        self.assertEqual(sum(isinstance(each, lesson["MyNorm"]) for each in model.modules()), 5)
        torch.testing.assert_close(model(prompt).logits, before, rtol=0.02, atol=0.01)


if __name__ == "__main__":
    if IS_SIMULATED:
        for each in examples():
            add_version_for_the_cpu(each.__name__)
    unittest.main(verbosity=2)
