package conformance

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/parley/parley/contracts"
)

const (
	toyPoints = 8
	toyFrames = 20
)

var (
	unknown  = float32(math.NaN())
	toyWords = []string{"robot what is this", "everyone look here", "pass me the salt"}
)

func toySchema(task string) *contracts.Schema {
	schema := &contracts.Schema{Task: task, Classes: contracts.Classes[task]}
	families := []string{"basic", "leader", "markers", "pairwise"}
	for i := range toyPoints {
		schema.Points = append(schema.Points, &contracts.Point{Name: fmt.Sprint("point", i), Family: families[i/len(toyWords)%len(families)]})
	}
	for i := range len(toyWords) + 1 {
		schema.Streams = append(schema.Streams, &contracts.Stream{Name: fmt.Sprint("stream", i), Frames: toyFrames, Rate: 15})
	}
	return schema
}

// toyExamples take turns among the labels. The class is plain in the points, the streams, the text and the audio
// alike, so that a learner that reads any of them can find it. The last point and stream are never known.
func toyExamples(schema *contracts.Schema, count int, seed uint64, labels ...int) []*contracts.Example {
	random := rand.New(rand.NewPCG(seed, 0))
	value := func(feature, label int) float32 {
		if random.IntN(20) == 0 {
			return unknown
		}
		if feature%len(toyWords) == label {
			return 0.8 + 0.2*random.Float32()
		}
		return 0.2 * random.Float32()
	}
	examples := make([]*contracts.Example, count)
	for i := range examples {
		label := labels[i%len(labels)]
		c := filled(schema, unknown)
		c.Text, c.Audio, c.Onset = toyWords[label], tone(float64(220*(label+1)), contracts.AudioRate/4), 1
		for point := range toyPoints - 1 {
			c.Points[point] = value(point, label)
		}
		for frame := range len(toyWords) * toyFrames {
			c.Streams[frame] = value(frame/toyFrames, label)
		}
		if i%2 == 0 {
			c.Before, c.After = c.Points, c.Points
		}
		examples[i] = &contracts.Example{Case: c, Label: uint32(label), Group: fmt.Sprint("group", i%5)}
	}
	return examples
}

// filled is a case whose every value is the same.
func filled(schema *contracts.Schema, value float32) *contracts.Case {
	return &contracts.Case{
		Task: schema.Task, Speaker: "ana", Agent: contracts.DefaultAgent,
		Points:  slices.Repeat([]float32{value}, len(schema.Points)),
		Streams: slices.Repeat([]float32{value}, schema.StreamValues()),
	}
}

func tone(hertz float64, samples int) []byte {
	var pcm []byte
	for i := range samples {
		pcm = binary.LittleEndian.AppendUint16(pcm, uint16(int16(8000*math.Sin(2*math.Pi*hertz*float64(i)/contracts.AudioRate))))
	}
	return pcm
}
