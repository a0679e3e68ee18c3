"""Compares an answer to tiny-llm with transformers on the CPU, on a trained model.

usage: python tools/compare_tiny_llm.py ANSWER.cu [PROMPT...]

It needs torch and transformers, and fetches the model. The reference computes in single precision.
Its own BF16 run shows how far apart two right programs can be.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer  # type: ignore[import-not-found]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENS = 16
BOUND = 0.25  # on any logit
PROMPTS = [
    "Why is the sky blue?",
    "Write a haiku about a GPU.",
    "How do I reverse a list in Python?",
]


def record_of(answer: str, prompt: str) -> Any:
    course = Path(__file__).resolve().parent.parent / "course"
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record.json")
        options = [prompt, "--model", MODEL, "--tokens", str(TOKENS), "--record", str(record)]
        subprocess.run([course, "demo", "tiny-llm", "--file", answer, "--", *options], check=True)
        return json.loads(record.read_bytes())


def main(answer: str, *prompts: str) -> int:
    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    precise = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    rounded = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16)
    agrees = True
    for prompt in prompts or PROMPTS:
        record = record_of(answer, prompt)
        chat = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            add_generation_prompt=True,
            return_tensors="pt",
            return_dict=True,
        )
        expected = precise.generate(**chat, max_new_tokens=TOKENS, do_sample=False)[0].tolist()
        written = len(record["logits"])
        read = torch.tensor([record["tokens"][:-1]])
        logits = precise(read).logits[0, -written:]
        error = (torch.tensor(record["logits"]) - logits).abs().max().item()
        own_error = (rounded(read).logits[0, -written:] - logits).abs().max().item()
        is_same = record["tokens"] == expected
        agrees = agrees and is_same and error <= BOUND
        print(
            f"{prompt!r}: {written} greedy tokens {'are the same' if is_same else 'DIFFER'}. The logits are off by "
            f"at most {error:.3f} (the bound is {BOUND}), and those of transformers in BF16 by {own_error:.3f}.",
            flush=True,
        )
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
