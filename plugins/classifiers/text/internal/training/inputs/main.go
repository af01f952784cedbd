// Command inputs gives the training script the same inputs that the language models get when Parley runs.
//
// It reads one JSON tokens.Input for each line, and writes little-endian 32-bit words for the model that its argument names:
//
//   - tokens: the numbers of tokens and of context features, the final mark, the context features, and then for each
//     token its first byte, its layout as bits, and its features.
//   - wording, ending, stems: the number of n-grams, and their hashes.
//   - multilingual: the sentence encoder's mean and last states, as floats.
package main

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
	"github.com/parley/parley/plugins/internal/sentence"
)

func main() {
	out := bufio.NewWriter(os.Stdout)
	if err := errors.Join(run(os.Args[len(os.Args)-1], out), out.Flush()); err != nil {
		log.Fatal(err)
	}
}

func run(model string, out io.Writer) error {
	switch model {
	case "tokens":
		return convert(out, func(line tokens.Input) (any, error) { return flatten(tokens.Extract(line)), nil })
	case "wording":
		return convert(out, func(line tokens.Input) (any, error) { return counted(tokens.Extract(line).Wording), nil })
	case "ending":
		return convert(out, func(line tokens.Input) (any, error) { return counted(tokens.Extract(line).Ending), nil })
	case "stems":
		return convert(out, func(line tokens.Input) (any, error) { return counted(tokens.Extract(line).Stems), nil })
	case "multilingual":
		encoder, err := sentence.Open(tokens.EncoderLayers)
		if err != nil {
			return err
		}
		defer encoder.Close()
		return convert(out, func(line tokens.Input) (any, error) {
			states, err := encoder.Encode(tokens.Masked(line.Text, line.Names))
			return slices.Concat(states.Mean, states.Last), err
		})
	}
	return fmt.Errorf("there is no model %q", model)
}

func convert(out io.Writer, inputs func(tokens.Input) (any, error)) error {
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var line tokens.Input
		if err := in.Decode(&line); err != nil {
			return err
		}
		words, err := inputs(line)
		if err != nil {
			return err
		}
		if err := binary.Write(out, binary.LittleEndian, words); err != nil {
			return err
		}
	}
	return nil
}

func counted(hashes []uint32) []uint32 { return append([]uint32{uint32(len(hashes))}, hashes...) }

func flatten(f tokens.Features) []uint32 {
	words := append([]uint32{uint32(len(f.Tokens)), uint32(len(f.Context)), uint32(f.End)}, f.Context...)
	for _, t := range f.Tokens {
		var layout uint32
		for i, on := range t.Layout {
			layout |= uint32(on) << i
		}
		words = append(append(words, uint32(t.From), layout), t.Features[:]...)
	}
	return words
}
