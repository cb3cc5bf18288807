"""The language tools as whole processes, beside KenLM if its lmplz and query are on the PATH."""

from functools import partial

import numpy as np

from asrkit import language
from asrkit.runtime.cache import Cache
from benchmarks.harness import Bench, program


def run(bench: Bench) -> None:
    text, model, grammar = (bench.scratch / name for name in ("text", "lm.arpa", "loop.jsgf"))
    for words in 20_000, 2_000_000:
        np.savetxt(text, np.random.default_rng(0).zipf(1.2, (words // 20, 20)) % (words // 5), fmt="w%d")
        given = text.read_bytes()
        peer = program("lmplz", "-o", "3", "-S", "500M", "-T", bench.scratch, "--discount_fallback", given=given)
        bench.time(f"trigram from {words:,} words", bench.command("lm", text, "--no-ids", "--out", model), **peer)
        peer = program("query", "-v", "summary", model, given=given)
        bench.time(
            "its perplexity, once compiled", bench.command("lm", text, "--no-ids", "--perplexity", model), **peer
        )
    data = bench.data / "librispeech"
    bench.time("read_arpa, LibriSpeech's", partial(language.read_arpa, data / "lm.arpa", Cache(None)))
    bench.time("read_lexicon, LibriSpeech's", partial(language.read_lexicon, data / "lexicon.txt"))
    grammar.write_text(f"public <s> = ({' | '.join(f'w{n}' for n in range(20_000))})+;")
    bench.time("read_grammar, a loop of 20,000 words", partial(language.read_grammar, grammar))
