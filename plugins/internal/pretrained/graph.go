package pretrained

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protobuf message. The field numbers in this file are those of onnx.proto.
type message []byte

func (m message) int(field protowire.Number, value int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) ints(field protowire.Number, values []int64) message {
	for _, value := range values {
		m = m.int(field, value)
	}
	return m
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}

func intAttribute(name string, value int64) message {
	return message{}.text(1, name).int(3, value).int(20, 2)
}

func floatAttribute(name string, value float32) message {
	m := protowire.AppendTag(message{}.text(1, name), 2, protowire.Fixed32Type)
	return message(protowire.AppendFixed32(m, math.Float32bits(value))).int(20, 1)
}

func textAttribute(name, value string) message {
	return message{}.text(1, name).text(4, value).int(20, 3)
}

func intsAttribute(name string, values ...int64) message {
	return message{}.text(1, name).ints(8, values).int(20, 7)
}

// ONNX's element types.
const (
	float32Type = 1
	int8Type    = 3
	int64Type   = 7
)

const (
	// anySize is a dimension of an input or output that may differ from run to run.
	anySize = -1
	// runtimeDomain prefixes the kinds of operator that are ONNX Runtime's own.
	runtimeDomain = "com.microsoft"
)

// graph is an ONNX graph being written.
type graph struct {
	body  message
	names int
	// opset is the version of the standard operators; 0 stands for 13.
	opset       int64
	usesRuntime bool
}

func (g *graph) newName() string {
	g.names++
	return fmt.Sprint("v", g.names)
}

// node adds an operator and returns the name of its result.
func (g *graph) node(kind string, inputs []string, attributes ...message) string {
	name := g.newName()
	g.namedNode(name, kind, inputs, attributes...)
	return name
}

func (g *graph) namedNode(output, kind string, inputs []string, attributes ...message) {
	var node message
	for _, input := range inputs {
		node = node.text(1, input)
	}
	kind, own := strings.CutPrefix(kind, runtimeDomain+".")
	node = node.text(2, output).text(4, kind)
	if own {
		node, g.usesRuntime = node.text(7, runtimeDomain), true
	}
	for _, attribute := range attributes {
		node = node.bytes(5, attribute)
	}
	g.body = g.body.bytes(1, node)
}

func (g *graph) floats(values []float32, shape ...int64) string {
	return g.constant(float32Type, values, shape)
}

// weightLimit leaves a bit of each int8 unused, as AVX2 saturates when it adds products of larger ones.
const weightLimit = 63

// quantized turns a row of weights for each output into a column of int8, with a scale. The shape ends in inputs and outputs.
func (g *graph) quantized(weights []float32, shape ...int64) (columns, scales string) {
	inputs, outputs := shape[len(shape)-2], shape[len(shape)-1]
	values, factors := make([]byte, len(weights)), make([]float32, outputs)
	for o := range outputs {
		factors[o] = quantize(values[o:], int(outputs), weights[o*inputs:][:inputs], weightLimit)
	}
	return g.constant(int8Type, values, shape), g.floats(factors, slices.Concat(shape[:len(shape)-2], []int64{outputs})...)
}

func (g *graph) ints(values ...int64) string {
	return g.constant(int64Type, values, []int64{int64(len(values))})
}

func (g *graph) constant(elementType int64, values any, shape []int64) string {
	name := g.newName()
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // Slices of numbers always encode.
	g.body = g.body.bytes(5, message{}.ints(1, shape).int(2, elementType).text(8, name).bytes(9, raw))
	return name
}

func (g *graph) input(name string, shape []int64)  { g.body = g.body.bytes(11, valueInfo(name, shape)) }
func (g *graph) output(name string, shape []int64) { g.body = g.body.bytes(12, valueInfo(name, shape)) }

// result makes a value an output.
func (g *graph) result(name, value string, shape ...int64) {
	g.namedNode(name, "Identity", []string{value})
	g.output(name, shape)
}

func valueInfo(name string, shape []int64) message {
	var dimensions message
	for _, size := range shape {
		var dimension message
		if size != anySize {
			dimension = dimension.int(1, size)
		}
		dimensions = dimensions.bytes(1, dimension)
	}
	tensorType := message{}.int(1, float32Type).bytes(2, dimensions)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensorType))
}

// model wraps the graph in a file of IR version 7.
func (g *graph) model() []byte {
	file := message{}.int(1, 7).bytes(7, g.body.text(2, "translated")).bytes(8, message{}.int(2, cmp.Or(g.opset, 13)))
	if g.usesRuntime {
		file = file.bytes(8, message{}.text(1, runtimeDomain).int(2, 1))
	}
	return file
}
