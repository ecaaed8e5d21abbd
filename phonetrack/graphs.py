"""Running ONNX graphs, which is how every stored network runs."""

from collections.abc import Mapping

import numpy as np
import onnxruntime

from phonetrack.errors import InputError


class Session:
    """It computes on one core, so that its sums do not depend on how many there are. Threads may share it."""

    def __init__(self, graph: bytes, weights: Mapping[str, np.ndarray] | None = None) -> None:
        """`weights` are those that the graph names but does not hold."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.enable_mem_pattern = False  # it would keep a plan for each length of input
        self._weights = {name: onnxruntime.OrtValue.ortvalue_from_numpy(own) for name, own in (weights or {}).items()}
        if weights:
            options.add_external_initializers(list(self._weights), list(self._weights.values()))
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise InputError(f"A stored network is damaged, or does not fit its weights: {error}") from None

    def run(self, values: np.ndarray, *outputs: str) -> list[np.ndarray]:
        return self._session.run(outputs, {"input": values})
