"""For each JSON line with a model's file and tokens, print the nanoseconds that ONNX Runtime takes on one thread."""

import functools
import json
import sys
import time

import numpy
import onnxruntime


@functools.cache
def session_for(file):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options)


for line in sys.stdin:
    request = json.loads(line)
    session = session_for(request["File"])
    ids = numpy.array([request["Tokens"]], dtype=numpy.int64)
    inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
    start = time.perf_counter_ns()
    session.run(None, inputs)
    print(time.perf_counter_ns() - start, flush=True)
