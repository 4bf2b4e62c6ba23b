"""Models as their exporters write them: ONNX, TOSA, linalg and PyTorch modules."""

import io
import re
import sys

import numpy as np
import onnx
import pytest
from helpers import ROOT
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from neura.dialects.location import layer_of
from neura.dialects.neura import LaunchOp
from neura.driver import api
from neura.frontend.models import importer
from neura.tools.commands.profile_table import print_profile

MODELS = ROOT / "examples" / "models"


def octets(*shape):
    return np.random.default_rng(shape).integers(-128, 128, shape, np.int8)


def floats(*shape):
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape).astype(np.float32)


def saved(path, graph, opset=20, **weights):
    """An ONNX file, from a graph in ONNX's text form."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {graph}')
    model.graph.initializer.extend(numpy_helper.from_array(w, n) for n, w in weights.items())
    onnx.save(model, path)
    return path


def assert_as_in_onnx(path, **inputs):
    wanted = ReferenceEvaluator(str(path)).run(None, inputs)
    results = api.load(path).interpret(*inputs.values()).results
    for got, true in zip(results, wanted, strict=True):
        np.testing.assert_allclose(got, true, rtol=1e-4, atol=1e-5, strict=True)


def error_of(path):
    with pytest.raises(api.NeuraError) as caught:
        api.load(path)
    return str(caught.value).removeprefix(str(path))


@pytest.mark.parametrize("name", ["mlp", "cnn", "attention"])
def test_the_examples_give_what_pytorch_gave(name):
    inputs = np.load(MODELS / f"{name}-input.npz").values()
    (result,) = api.load(MODELS / f"{name}.mlir").interpret(*inputs).results
    np.testing.assert_allclose(result, np.load(MODELS / f"{name}-result.npy"), atol=1e-5)


def test_the_usual_layers_with_dynamic_sizes(tmp_path):
    graph = """g (float[n,2,4,4] image, int64[n,t] words) => (float[n,?,4] y, float[n,t,4] sums)
    <int64[3] rows = {0, 2, 4}, int64[1] from = {1}, int64[1] to = {9}, int64 axis = {1}> {
        normal = BatchNormalization(image, two, two, two, two)
        pooled = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(normal)
        patches = Reshape(pooled, rows)
        embedded = Gather(table, words)
        all = Concat<axis = 1>(patches, embedded)
        scaled = LayerNormalization(all, four, four)
        bent = Gelu(scaled)
        shares = Softmax(bent)
        y = Slice(shares, from, to, from)
        sums = CumSum(embedded, axis)
    }"""
    path = saved(tmp_path / "m.onnx", graph, two=floats(2), four=floats(4), table=floats(9, 4))
    inputs = {"image": floats(2, 2, 4, 4), "words": np.array([[1, 8, 3], [0, 0, 5]])}
    module, wanted = api.load(path), ReferenceEvaluator(str(path)).run(None, inputs)
    with pytest.raises(api.NeuraError, match="sizes of result 0 depend on more than"):
        module.interpret(*inputs.values())
    outcome = module.interpret(*inputs.values(), *map(np.zeros_like, wanted))
    for got, true in zip(outcome.args[2:], wanted, strict=True):
        np.testing.assert_allclose(got, true, rtol=1e-4)


def test_sizes_that_a_model_states_are_checked(tmp_path):
    graph = "g (float[n] x, int64[1] size) => (float[n] y) { y = Tile(x, size) }"
    module, x = api.load(saved(tmp_path / "m.onnx", graph)), floats(3)
    assert module.interpret(x, np.array([1])).results[0].tolist() == x.tolist()
    with pytest.raises(api.NeuraError, match="result 0 has the sizes that the model states"):
        module.interpret(x, np.array([0]))


def test_an_op_that_onnx_defines_by_others(tmp_path):
    graph = "g (float[1,1,3,4] q) => (float[1,1,3,4] y) { y = Attention<is_causal = 1>(q, q, q) }"
    assert_as_in_onnx(saved(tmp_path / "m.onnx", graph, 23), q=floats(1, 1, 3, 4))


@pytest.mark.parametrize("opset", [17, 29])
def test_ops_that_torch_mlir_alone_would_get_wrong(tmp_path, opset):
    graph = """g (float[3,2] x) => (float[3,2] one, float[3,2] two, float[7] window)
    <int64 size = {7}> {
        one = LpNormalization<p = 1>(x)
        two = LpNormalization<axis = 1>(x)
        window = HammingWindow(size)
    }"""
    x = np.array([[3, -4], [0, 0], [1e-30, 2e-30]], np.float32)
    assert_as_in_onnx(saved(tmp_path / "m.onnx", graph, opset), x=x)


def test_quantization_of_channels_batches_and_zeros(tmp_path):
    graph = """g (float[2,3] x, float[2] zeros)
    => (uint8[2,3] q, float[2,3] y, uint8[2] p, float s, uint8 z, uint8[2,3] o, float t, uint8 u,
        uint8[2,2,2] batched)
    <float[2] scales = {0.02, 0.5}, uint8[2] points = {200, 7},
     uint8[2,2,2] batches = {200, 210, 220, 230, 190, 240, 250, 180}> {
        q = QuantizeLinear<axis = 0>(x, scales, points)
        y = DequantizeLinear<axis = 0>(q, scales, points)
        p, s, z = DynamicQuantizeLinear(zeros)
        o, t, u = DynamicQuantizeLinear(x)
        batched = QLinearMatMul(batches, t, u, batches, s, u, s, u)
    }"""
    x = floats(2, 3) - np.float32([0, 1, 9])
    assert_as_in_onnx(saved(tmp_path / "m.onnx", graph), x=x, zeros=np.zeros(2, np.float32))


@pytest.mark.parametrize(
    ("node", "named"),
    [
        ("LSTM<hidden_size = 1>(s, w, r, , lengths)", "'LSTM' with sequence_lens"),
        ('GridSample<mode = "nearest">(x, x)', "'GridSample' in the mode 'nearest'"),
        (
            "AveragePool<kernel_shape = [2, 1], dilations = [2, 1], strides = [2, 1], "
            "ceil_mode = 1, count_include_pad = 1>(x)",
            "'AveragePool' with all of dilations, ceil_mode and count_include_pad",
        ),
    ],
)
def test_what_torch_mlir_gets_wrong_is_refused(tmp_path, node, named):
    inputs = "float[1,1,6,2] x, float[1,1,1] s, float[1,4,1] w, float[1,4,1] r, int32[1] lengths"
    graph = f'g ({inputs}) => (float[1,1,?,?] y) {{ ["bad"] y = {node} }}'
    assert error_of(saved(tmp_path / "m.onnx", graph)) == (
        f":1:1: error: cannot import the model: torch-mlir cannot lower {named} rightly\n"
        "note: in the layer 'bad'"
    )


def test_quantized_onnx_sums_in_i32(tmp_path):
    graph = """g (float[1,2,3,3] x) => (int32[2,3] sums, float[1,2,3,3] y, uint8[2,9] flat,
                                        bool[1,2,3,3] less)
    <float scale = {0.01}, float out = {0.05}, uint8 zero = {77}, int8 none = {0},
     int64[2] rows = {2, 9}> {
        q = QuantizeLinear(x, scale, zero)
        c = QLinearConv<pads = [1, 1, 1, 1]>(q, scale, zero, filters, scale, none, out, zero)
        flat = Reshape(c, rows)
        sums = MatMulInteger(flat, matrix, zero, none)
        y = DequantizeLinear(c, out, zero)
        less = Less(x, y)
    }"""
    filters, matrix = (octets(*s) for s in [(2, 2, 3, 3), (9, 3)])
    path = saved(tmp_path / "m.onnx", graph, filters=filters, matrix=matrix)
    assert_as_in_onnx(path, x=floats(1, 2, 3, 3))


RESCALED = """
func.func @main(%a: tensor<1x2x4xi8>, %b: tensor<1x4x2xi8>) -> tensor<1x2x2xi8> {
  %three = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %factor = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<37> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.matmul %a, %b, %three, %three : (tensor<1x2x4xi8>, tensor<1x4x2xi8>,
    tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  %r = tosa.rescale %sums, %factor, %shift, %zero, %three {input_unsigned = false,
    output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
    : (tensor<1x2x2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>)
    -> tensor<1x2x2xi8>
  return %r : tensor<1x2x2xi8>
}
"""


def test_quantized_tosa_runs_on_the_array():
    a, b = (octets(*shape) for shape in [(1, 2, 4), (1, 4, 2)])
    sums = (a.astype(np.int64) - 3) @ (b.astype(np.int64) - 3)
    wanted = np.clip((sums * 1518500250 + 2**36 >> 37) + 3, -128, 127)
    (result,) = api.parse(RESCALED).compile(unroll=1, effort="low").simulate(a, b).results
    assert result.tolist() == wanted.tolist()


def test_a_quantized_convolution_in_linalg():
    module = api.parse("""
    func.func @main(%x: tensor<1x1x2x2xi8>, %w: tensor<1x1x2x2xi8>, %bias: tensor<1x1x1x1xi32>,
                    %p: i32, %q: i32) -> (i32, tensor<1x1x1x1xi32>, i32) {
      %r = linalg.conv_2d_nchw_fchw_q ins(%x, %w, %p, %q : tensor<1x1x2x2xi8>, tensor<1x1x2x2xi8>,
        i32, i32) outs(%bias : tensor<1x1x1x1xi32>) -> tensor<1x1x1x1xi32>
      return %p, %r, %q : i32, tensor<1x1x1x1xi32>, i32
    }""")
    x, bias = np.full((1, 1, 2, 2), -128, np.int8), np.full((1, 1, 1, 1), 5, np.int32)
    first, total, last = module.interpret(x, x, bias, 1, 2).results
    assert (first, total.item(), last) == (1, 5 + 4 * 129 * 130, 2)


def test_layers_keep_their_names_up_to_the_folder(tmp_path):
    graph = (
        """g (int64[3] words) => (float[3,2] y) { ["lookup \\"1\\""] y = Gather(table, words) }"""
    )
    module = api.load(saved(tmp_path / "m.onnx", graph, table=floats(9, 2)))
    module.compile(unroll=1, effort="low").save(tmp_path / "build")
    compiled = api.load_compiled(tmp_path / "build")
    launches = [op for op in compiled.program.host.walk() if isinstance(op, LaunchOp)]
    assert {layer_of(op) for op in launches} == {'lookup "1"'}
    with pytest.raises(api.NeuraError, match=r"m\.onnx:1:1: error: "):
        compiled.simulate(np.array([1, 99, 2]))


def test_the_profile_names_each_layer(tmp_path):
    graph = """g (float[4,4] x) => (float[4,4] z) {
        ["[b]first"] y = MatMul(x, w)
        ["<second>"] z = MatMul(y, w)
    }"""
    module = api.load(saved(tmp_path / "m.onnx", graph, w=floats(4, 4)))
    module.compile(unroll=1, effort="low").save(tmp_path / "build")
    profile = api.load_compiled(tmp_path / "build").simulate(floats(4, 4)).profile
    document, names = profile.to_document(), ["[b]first", "<second>"]
    assert [kernel["layer"] for kernel in document["kernels"]] == names
    cycles = profile.array // 2
    assert document["layers"] == [
        {"name": name, "launches": 1, "cycles": cycles, "stalls": 0} for name in names
    ]
    print_profile(profile, 0, table := io.StringIO())
    assert re.search(rf"^\[b\]first +1 +{cycles} ", table.getvalue(), re.MULTILINE)
    assert "<td>&lt;second&gt;</td>" in (tmp_path / "build" / "report.html").read_text()


def test_names_in_mlir_are_kept_and_places_are_the_files_own():
    module = api.parse("""func.func @f(%a: i32) -> i32 {
      %q = arith.divsi %a, %a : i32 loc(#named)
      return %q : i32
    }
    \n#named = loc(fused["model.py":3:0, #inner])\n#inner = loc("fc1"(#named))""")
    with pytest.raises(api.NeuraError, match=r"(?s)^<string>:2:7: .*note: in the layer 'fc1'"):
        module.interpret(0)


def test_external_data_is_read_only_from_beside_the_model(tmp_path):
    (folder := tmp_path / "model").mkdir()
    graph = "g (float[300] x) => (float[300] y) { y = Add(x, w) }"
    model = onnx.load(saved(path := folder / "m.onnx", graph, w=floats(300)))
    onnx.save(model, path, save_as_external_data=True, location="w.data")
    assert_as_in_onnx(path, x=floats(300))
    (folder / "w.data").rename(tmp_path / "w.data")
    model.graph.initializer[0].external_data[0].value = "../w.data"
    path.write_bytes(model.SerializeToString())
    assert error_of(path) == (
        ":1:1: error: the data of 'w' is in '../w.data', which is outside the model's folder"
    )


def test_the_importers_failures_are_errors_with_a_place(tmp_path):
    (damaged := tmp_path / "damaged.onnx").write_bytes((MODELS / "cnn.onnx").read_bytes()[:999])
    assert error_of(damaged).startswith(":1:1: error: cannot import the model: Error parsing")
    graph = 'g (string[2] x) => (int64[2] y) { ["words"] p, y = StringSplit(x) }'
    assert error_of(saved(tmp_path / "m.onnx", graph)).startswith(":1:1: error: cannot import")
    (tosa := tmp_path / "old.mlir").write_text(RESCALED.replace("%three, %three", "%three"))
    assert error_of(tosa).startswith(":7:23: error: cannot import the model: ")


def test_a_crash_of_the_importer_is_an_error(tmp_path, monkeypatch):
    (child := tmp_path / "child.py").write_text("import sys; sys.exit('assertion failed')")
    monkeypatch.setattr(importer, "_CHILD", child)
    assert error_of(MODELS / "cnn.onnx") == (
        ":1:1: error: the importer crashed on this model, with status 1\nnote: assertion failed"
    )


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_mlir", None)
    assert error_of(MODELS / "cnn.onnx").endswith("pip install '.[models]'")
    for read in (lambda: api.parse(RESCALED), lambda: api.from_torch(object())):
        with pytest.raises(api.NeuraError, match="needs Neura's 'models' extra"):
            read()
    api.parse('// tosa.add\nmodule attributes {torch.debug_module_name = "= tosa.add"} {}')


def test_a_pytorch_module():
    torch = pytest.importorskip("torch")
    nn, rows = torch.nn, {0: torch.export.Dim("rows")}
    model = nn.Sequential(nn.Embedding(9, 4), nn.Linear(4, 2), nn.BatchNorm1d(2)).eval()
    module = api.from_torch(model, torch.tensor([1, 2]), dynamic_shapes=[rows])
    assert {"0", "1", "2"} <= {layer_of(op) for op in module.ir.walk()}
    words = torch.tensor([8, 0, 3])
    (result,) = module.compile(unroll=1, effort="low").simulate(words).results
    np.testing.assert_allclose(result, model(words).detach(), atol=1e-5)
    with pytest.raises(api.NeuraError, match=r"<Linear>:1:1: error: cannot export the module: "):
        api.from_torch(nn.Linear(4, 2), torch.zeros(3))
