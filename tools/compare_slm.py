"""Compares the words that the SLM tier keeps with those of the `llmlingua` package, and times both.

    pip install llmlingua 'transformers<5'
    cargo build --release --features slm --example slm-words
    python tools/compare_slm.py target/release/examples/slm-words tests/core/data/wordy-prompts.txt

The file holds one paragraph on each line. It exits with 1 if fewer than 98% of the kept words agree.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from llmlingua import PromptCompressor  # type: ignore[import-not-found,import-untyped,unused-ignore]

MODEL = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"

Verdicts = list[tuple[str, bool]]


def ours(program: Path, paragraphs: list[str]) -> tuple[list[Verdicts], float]:
    lines = "\n".join(paragraphs) + "\n"
    output = subprocess.run([program], input=lines, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    answers = [json.loads(line) for line in output.stdout.splitlines()]
    verdicts = [[(word, kept) for word, kept in answer["words"]] for answer in answers]
    return verdicts, sum(answer["seconds"] for answer in answers)


def theirs(paragraphs: list[str]) -> tuple[list[Verdicts], float]:
    compressor = PromptCompressor(MODEL, device_map="cpu", use_llmlingua2=True)

    def judge(paragraph: str) -> Verdicts:
        result = compressor.compress_prompt(paragraph, rate=0.5, return_word_label=True, word_sep="\n")
        labelled = (line.rsplit(" ", 1) for line in result["fn_labeled_original_prompt"].split("\n"))
        return [(word, label == "1") for word, label in labelled]

    judge("The first run builds tables that later runs share.")
    start = time.perf_counter()
    verdicts = [judge(paragraph) for paragraph in paragraphs]
    return verdicts, time.perf_counter() - start


def kept(verdicts: list[Verdicts]) -> set[tuple[int, int, str]]:
    return {
        (paragraph, place, word)
        for paragraph, words in enumerate(verdicts)
        for place, (word, is_kept) in enumerate(words)
        if is_kept
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("paragraphs", type=Path)
    args = parser.parse_args()
    paragraphs = [line for line in args.paragraphs.read_text("utf-8-sig").splitlines() if line.strip()]

    our_verdicts, our_seconds = ours(args.program.resolve(), paragraphs)
    their_verdicts, their_seconds = theirs(paragraphs)
    both, either = kept(our_verdicts) & kept(their_verdicts), kept(our_verdicts) | kept(their_verdicts)
    print(f"{len(paragraphs)} paragraphs, {sum(map(len, their_verdicts))} words")
    print(f"kept by both: {len(both)} of the {len(either)} kept by either ({len(both) / len(either):.1%})")
    print(f"tower-terse {our_seconds:.2f} s, llmlingua {their_seconds:.2f} s")
    return int(len(both) < 0.98 * len(either))


if __name__ == "__main__":
    sys.exit(main())
