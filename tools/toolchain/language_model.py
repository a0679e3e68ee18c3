"""The parts of tiny-llm's demo that Hugging Face's libraries do. Files go through a folder WORK.

config MODEL WORK               copies the model's config.json
unpack MODEL WORK PROMPT FORM   writes tensors.bin, its index and the prompt's tokens in model.json,
                                and tokenizer.json. FORM is chat or raw
print WORK                      turns the tokens on standard input into text, as they come
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from huggingface_hub import (  # type: ignore[import-not-found]
    hf_hub_download,
    try_to_load_from_cache,
)
from jinja2.sandbox import ImmutableSandboxedEnvironment  # type: ignore[import-not-found]
from safetensors import SafetensorError, deserialize  # type: ignore[import-not-found]
from tokenizers import Tokenizer  # type: ignore[import-not-found]
from tokenizers.decoders import DecodeStream  # type: ignore[import-not-found]


def file_of(model: str, name: str) -> Path:
    """Finds a file in the model's folder, in Hugging Face's cache, or else on its hub."""
    if Path(model).is_dir():
        if not Path(model, name).is_file():
            sys.exit(f"The folder {model} has no {name}.")
        return Path(model, name)
    if model.startswith(("/", ".", "~")):
        sys.exit(f"There is no folder {model}.")
    try:
        cached = try_to_load_from_cache(model, name)
        if isinstance(cached, str):
            return Path(cached)
        size = hf_hub_download(model, name, dry_run=True).file_size
        amount = f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
        print(f"Fetching {name} of {model} from Hugging Face ({amount}).", file=sys.stderr)
        return Path(hf_hub_download(model, name))
    except Exception as error:  # noqa: BLE001 - the hub's, its HTTP client's or the disk's
        sys.exit(
            f"{model} is no folder, and its {name} could not be fetched from Hugging Face.\n{error}"
        )


def as_chat(model: str, prompt: str) -> str:
    """Puts the prompt in the form in which the model has learnt to expect a user's words."""
    path = file_of(model, "tokenizer_config.json")
    try:
        settings = json.loads(path.read_bytes())
        # transformers saves the template in a file of its own.
        separate = path.with_name("chat_template.jinja")
        template = (
            separate.read_text("utf-8") if separate.is_file() else settings.get("chat_template")
        )
        if template is None:
            sys.exit(f"{model} has no chat template. With --raw, it continues the prompt as it is.")
        # The template comes with the model, and so must not be able to run code.
        jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        special = {key: value for key, value in settings.items() if key.endswith("_token")}
        messages = [{"role": "user", "content": prompt}]
        return str(
            jinja.from_string(template).render(
                special, messages=messages, add_generation_prompt=True
            )
        )
    except Exception as error:  # noqa: BLE001 - a template can raise anything
        sys.exit(f"{path} has no usable chat template: {error}")


def unpack(model: str, work: str, prompt: str, form: str) -> None:
    path = file_of(model, "tokenizer.json")
    shutil.copyfile(path, Path(work, "tokenizer.json"))
    text = as_chat(model, prompt) if form == "chat" else prompt
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # noqa: BLE001 - the library raises nothing more specific
        sys.exit(f"{path} is cut short or damaged: {error}")
    try:
        tokens = tokenizer.encode(text, add_special_tokens=form == "raw").ids
    except TypeError:
        sys.exit("The prompt is not valid UTF-8.")

    path = file_of(model, "model.safetensors")
    try:
        tensors = deserialize(path.read_bytes())
    except SafetensorError as error:
        sys.exit(f"{path} is cut short or damaged. Delete it, and fetch it again.\n{error}")
    index: dict[str, Any] = {}
    with Path(work, "tensors.bin").open("wb") as stream:
        for name, tensor in tensors:
            index[name] = {
                "type": tensor["dtype"],
                "shape": tensor["shape"],
                "offset": stream.tell(),
            }
            stream.write(tensor["data"])
    Path(work, "model.json").write_text(json.dumps({"prompt": tokens, "tensors": index}))


def copy_config(model: str, work: str) -> None:
    shutil.copyfile(file_of(model, "config.json"), Path(work, "config.json"))


def print_text(work: str) -> None:
    tokenizer = Tokenizer.from_file(str(Path(work, "tokenizer.json")))
    # A token may end in the middle of a character, which the stream then holds back.
    stream = DecodeStream(skip_special_tokens=True)
    for line in sys.stdin:
        sys.stdout.buffer.write((stream.step(tokenizer, int(line)) or "").encode())
        sys.stdout.flush()
    print()


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    try:
        if command == "config":
            copy_config(*arguments)
        elif command == "unpack":
            unpack(*arguments)
        else:
            print_text(*arguments)
    except OSError as failure:
        sys.exit(str(failure))
    except KeyboardInterrupt:
        sys.exit(130)
