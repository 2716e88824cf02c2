"""Run the prompt chain and the LLM ranker against a real server on loopback.

It needs llama.cpp's `llama-server` on the PATH, and downloads SmolLM2-135M-Instruct (270 MB).
So small a model proves the protocol, and says nothing of the quality that a capable one gives.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import httpx
import polars as pl
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

import whyrec
from whyrec.evaluation.entrants import Case
from whyrec.evaluation.llm_ranker import llm_ranker
from whyrec.recommender.fitting import prepare
from whyrec.text.llm import Llm

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STARTUP_SECONDS = 120
# Synthetic.
REVIEWS = pl.DataFrame(
    [
        ("ana", "chair", 5, "The chair is very comfortable. The price is fair."),
        ("ana", "lamp", 2, "Poor quality. It broke in a week."),
        ("ben", "desk", 4, "Great quality for the price."),
        ("ben", "stool", 1, "The seat is hard and uncomfortable."),
    ],
    ["user", "item", "rating", "text"],
    orient="row",
)
ITEMS = REVIEWS.select("item", title="Office " + pl.col("item"))


def convert(source: Path, target: Path) -> None:
    """Write a Llama checkpoint in llama.cpp's format."""
    config = json.loads((source / "config.json").read_text("utf-8"))
    vocabulary = json.loads((source / "vocab.json").read_text("utf-8"))
    special = json.loads((source / "tokenizer_config.json").read_text("utf-8"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

    file = gguf.GGUFWriter(target, "llama")
    file.add_block_count(config["num_hidden_layers"])
    file.add_context_length(config["max_position_embeddings"])
    file.add_embedding_length(config["hidden_size"])
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(heads["q_proj"])
    file.add_head_count_kv(heads["k_proj"])
    file.add_rope_freq_base(config["rope_theta"])
    file.add_layer_norm_rms_eps(config["rms_norm_eps"])
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(sorted(vocabulary, key=vocabulary.get))
    file.add_token_types(
        [
            gguf.TokenType.CONTROL
            if str(n) in special["added_tokens_decoder"]
            else gguf.TokenType.NORMAL
            for n in range(len(vocabulary))
        ]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(file)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(source / "model.safetensors").items():
        weights, kind = tensor.float().numpy(), gguf.GGMLQuantizationType.F32
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring dimensions, and the checkpoint a head's two halves.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
        file.add_tensor(
            names.get_name(name, try_suffixes=[".weight"]),
            gguf.quantize(weights, kind),
            raw_dtype=kind,
        )
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


@contextmanager
def serving(model: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--model", model, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "8192"]
    log = model.with_suffix(".log")
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while not is_ready(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"llama-server did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_ready(port: int) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


def check_chain(url: str, prompts: str) -> None:
    print(f"\nThe chain, with {prompts} prompts")
    llm = Llm(url, MODEL, prompts=prompts, concurrency=1, timeout=600, report=print)
    mentions = whyrec.extract(REVIEWS, llm=llm)
    print(mentions.select("review", "aspect", "sentiment", "quote"))
    assert len(mentions), "No mention came through."
    for review, quote in mentions.select("review", "quote").drop_nulls().iter_rows():
        assert quote in REVIEWS["text"][review]
    cached = Llm(url, MODEL, prompts=prompts, max_requests=0)
    assert whyrec.extract(REVIEWS, llm=cached).equals(mentions)


def check_ranker(url: str) -> None:
    print("\nThe ranker")
    ranker = llm_ranker(Llm(url, MODEL, concurrency=1, timeout=600, report=print))
    print(ranker.score(prepare(REVIEWS, items=ITEMS), [Case("ana", ["desk", "stool"])]))


def main() -> None:
    if not shutil.which("llama-server"):
        sys.exit("Install llama.cpp, so that llama-server is on the PATH.")
    source = snapshot_download(MODEL, allow_patterns=["*.json", "merges.txt", "model.safetensors"])
    with TemporaryDirectory() as folder:
        os.environ["WHYREC_CACHE"] = folder
        os.environ.pop("WHYREC_LLM_KEY", None)
        convert(Path(source), model := Path(folder) / "model.gguf")
        with serving(model) as url:
            check_chain(url, "json")
            check_chain(url, "paper")
            check_ranker(url)
    print("\nThe protocol works.")


if __name__ == "__main__":
    main()
