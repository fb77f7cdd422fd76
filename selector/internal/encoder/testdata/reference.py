"""Print what Hugging Face's tokenizer and ONNX Runtime make of the text in a folder, as JSON lines.

    reference.py tokens|vectors MODEL_FOLDER TEXT_FOLDER

Vectors come from the float model in MODEL_FOLDER/onnx/model.onnx, pooled by the mean.
It needs tokenizers 1.0 or later.
"""

import json
import random
import sys
from pathlib import Path

import numpy
import onnxruntime
from tokenizers import Tokenizer, Truncation

# A piece of this many characters rarely reaches the model's limit, so nearly every token is compared.
PIECE = 400
# This many texts of each file get a vector.
SAMPLE = 25
AWKWARD = ["", "a", "?", "[SEP] [MASK]x [mask]", "İstanbul ΟΔΟΣ Ǆ", "查询天气预报", "환율을 검색", "🙂 ok", "a\0b\u200bc\x85d", "x" * 101, "go " * 600]
AWKWARD += [" ", " a  b\t\r\nc ", "<s>a </s> b <mask> c<unk>", "▁a▁▁b ▁", "ｶﾞｷﾞ ＡＢ①㍿ ﬁ…", "e\u0301 a\u0308\u0323 ª\u0301", "👩‍👩‍👧 🇩🇪🇯🇵", "𓀀𓀁 a𓀀b", "สวัสดีครับ น้ำ", "नमस्ते क़्या", "مرحباً ﻻ", "\u1112\u1161\u11ab"]


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings([*value.keys(), *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)


def texts_of(path):
    """Return the strings in a file of JSON, and the lines of any other text file."""
    try:
        content = path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        return []
    lines = content.split("\n")
    try:
        found = strings([json.loads(line) for line in lines if line] if path.suffix == ".jsonl" else json.loads(content))
    except ValueError:
        found = lines
    return sorted({text.encode(errors="replace").decode() for text in found})


def main(kind, model, folder):
    settings = Tokenizer.from_file(str(model / "tokenizer.json"))
    settings.padding = None
    settings.truncation = Truncation(max_length=json.loads((model / "sentence_bert_config.json").read_text())["max_seq_length"])
    tokenizer = settings.compile()
    files = [texts_of(path) for path in sorted(folder.rglob("*")) if path.is_file()]
    if kind == "tokens":
        pieces = {text[at : at + PIECE] for texts in files for text in texts for at in range(0, len(text), PIECE)}
        for text in AWKWARD + sorted(pieces):
            print(json.dumps({"text": text, "tokens": list(map(int, tokenizer.encode(text).ids))}))
        return

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model / "onnx" / "model.onnx", options)
    chance = random.Random(1)
    for text in AWKWARD + [text for texts in files if len(texts) > 8 * SAMPLE for text in chance.sample(texts, SAMPLE)]:
        ids = numpy.array([tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        print(json.dumps({"text": text, "vector": session.run(None, inputs)[0][0].mean(axis=0).tolist()}))


main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
