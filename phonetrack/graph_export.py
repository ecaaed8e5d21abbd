"""Turning torch modules into ONNX graphs that take one input of any length."""

import io
import threading
import warnings
from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn

from phonetrack.errors import InputError

_tracing = threading.Lock()


def export_graph(module: nn.Module, example: Tensor, outputs: Sequence[str], *, weights: bool) -> bytes:
    """Without `weights`, the graph names each tensor of the module's state, and a `Session` is given their values.

    torch's tracing exporter takes a fraction of a second, where its newer one takes several to load.
    """
    stream = io.BytesIO()
    with _tracing, warnings.catch_warnings(action="ignore"):
        try:
            torch.onnx.export(
                module,
                (example,),
                stream,  # type: ignore[arg-type]
                dynamo=False,
                export_params=weights,
                keep_initializers_as_inputs=not weights,  # or tensors that start out equal would become one
                do_constant_folding=weights,
                input_names=["input"],
                output_names=list(outputs),
                dynamic_axes={"input": {0: "time"}},
            )
        except (RuntimeError, torch.onnx.OnnxExporterError) as error:
            raise InputError(f"The network cannot be stored as ONNX: {error}") from None
    model, state = onnx.load_from_string(stream.getvalue()), module.state_dict()
    for node in model.graph.node:
        node.ClearField("doc_string")  # which would name the files of this machine
    for name, values in ({} if weights else state).items():
        data_type = onnx.helper.np_dtype_to_tensor_dtype(values.numpy(force=True).dtype)
        tensor = model.graph.initializer.add(name=name, data_type=data_type, dims=values.shape)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="weights.safetensors")
    del model.graph.input[1:]
    return model.SerializeToString()
