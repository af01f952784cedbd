package pretrained

import (
	"os"
	"path/filepath"
)

// transformer writes a graph of transformer layers with a checkpoint's weights, named as the transformers library names them.
type transformer struct {
	graph
	weights      *checkpoint
	width, heads int64
	epsilon      float32
}

func newTransformer(weights *checkpoint, width, heads int64, epsilon float32) *transformer {
	return &transformer{graph: graph{opset: 20}, weights: weights, width: width, heads: heads, epsilon: epsilon}
}

func (t *transformer) op(kind string, inputs ...string) string { return t.node(kind, inputs) }

func (t *transformer) weight(name string, shape ...int64) string {
	return t.floats(t.weights.floats(name, shape...), shape...)
}

// linear is a dense layer with int8 weights, which have a scale for each output. Its bias is optional.
func (t *transformer) linear(name, x string, inputs, outputs int64) string {
	weights := t.weights.floats(name+".weight", outputs, inputs)
	if weights == nil {
		return x
	}
	columns, scales := t.quantized(weights, inputs, outputs)
	operands := []string{x, columns, scales}
	if _, ok := t.weights.tensors[name+".bias"]; ok {
		const noZeroPoint = ""
		operands = append(operands, noZeroPoint, t.weight(name+".bias", outputs))
	}
	return t.node(runtimeDomain+".DynamicQuantizeMatMul", operands)
}

// project is a linear layer that keeps the width.
func (t *transformer) project(name, x string) string { return t.linear(name, x, t.width, t.width) }

func (t *transformer) norm(name, x string) string {
	operands := []string{x, t.weight(name+".weight", t.width), t.weight(name+".bias", t.width)}
	return t.node("LayerNormalization", operands, floatAttribute("epsilon", t.epsilon))
}

// attention lets every row of x, which is [1, rows, width], attend to every other.
func (t *transformer) attention(query, key, value, x string) string {
	operands := []string{t.project(query, x), t.project(key, x), t.project(value, x)}
	return t.node(runtimeDomain+".MultiHeadAttention", operands, intAttribute("num_heads", t.heads))
}

func (t *transformer) feedForward(first, second, x string, inner int64) string {
	return t.linear(second, t.op("Gelu", t.linear(first, x, t.width, inner)), inner, t.width)
}

// length is the size of a value's second dimension.
func (t *transformer) length(x string) string {
	return t.node("Shape", []string{x}, intAttribute("start", 1), intAttribute("end", 2))
}

// positions are some rows of a table of position embeddings.
func (t *transformer) positions(name string, rows int64, from, to string) string {
	return t.op("Slice", t.weight(name, rows, t.width), from, to, t.ints(0))
}

func (t *transformer) transpose(x string, order ...int64) string {
	return t.node("Transpose", []string{x}, intsAttribute("perm", order...))
}

func (t *transformer) save(folder, file string) error {
	if t.weights.err != nil {
		return t.weights.err
	}
	return os.WriteFile(filepath.Join(folder, file), t.model(), 0o644)
}
