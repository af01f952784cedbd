package tree

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWalkingAbreastGivesTheSameBits(t *testing.T) {
	const inputs, classes = 5, 3
	luck := rand.New(rand.NewPCG(1, 2))
	var trees Trees
	var grow func(depth int)
	grow = func(depth int) {
		if depth == 0 || luck.IntN(5) == 0 {
			trees.Nodes = append(trees.Nodes, Node{Input: Leaf})
			trees.Leaves = append(trees.Leaves, luck.Float32(), luck.Float32(), luck.Float32())
			return
		}
		trees.Nodes = append(trees.Nodes, Node{luck.Int32N(inputs), luck.Float32(), Side(luck.IntN(3)), uint8(luck.IntN(256))})
		grow(depth - 1)
		grow(depth - 1)
	}
	for range 2*abreast + 7 {
		grow(6)
	}
	ensemble, err := trees.Compile(inputs, classes)
	if err != nil {
		t.Fatal(err)
	}
	for range 100 {
		values := make([]float32, inputs)
		for i := range values {
			if values[i] = luck.Float32(); luck.IntN(4) == 0 {
				values[i] = float32(math.NaN())
			}
		}
		together, singly := []float32{1, 2, 3}, []float32{1, 2, 3}
		ensemble.Add(together, values, nil)
		ensemble.Add(singly, nil, func(input int) float32 { return values[input] })
		if !slices.Equal(together, singly) {
			t.Fatalf("%v gave %v, and tree by tree %v", values, together, singly)
		}
	}
}
