// Package jsonl is the one reader and writer of Parley's JSON: observations in, and events out.
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
)

// MaxLine is the longest observation, in bytes.
const MaxLine = 64 << 10

// Observations go through their struct tags, which is several times as fast as protojson.
var (
	reading = json.JoinOptions(json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))
	writing = json.JoinOptions(jsonv1.OmitEmptyWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true))
)

var errTooLong = fmt.Errorf("the line is longer than %d bytes", MaxLine)

// Parse reads and validates one observation. Its t may be absent.
func Parse(line []byte) (*contracts.Observation, error) {
	if len(line) > MaxLine {
		return nil, errTooLong
	}
	if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
		return nil, errors.New("not a JSON object: write one observation, in braces, on each line")
	}
	observation := new(contracts.Observation)
	if err := json.Unmarshal(line, observation, reading); err != nil {
		return nil, explain(err)
	}
	if observation.Audio != nil {
		return nil, errors.New("audio travels on the bus only")
	}
	if err := Validate(observation); err != nil {
		return nil, err
	}
	return observation, nil
}

// explain words a decoder's error in terms of the JSON, not of Go's types.
func explain(err error) error {
	var semantic *json.SemanticError
	if !errors.As(err, &semantic) {
		return fmt.Errorf("not valid JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	field := strings.ReplaceAll(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "/", ".")
	if errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("unknown field %.80q", field)
	}
	wanted := "a number in range"
	switch semantic.GoType.Kind() {
	case reflect.String:
		wanted = "a string"
	case reflect.Bool:
		wanted = "true or false"
	case reflect.Slice:
		wanted = "a list"
	case reflect.Struct:
		wanted = "an object"
	}
	return fmt.Errorf("%.80s must be %s", field, wanted)
}

// Lines yields the lines of a message that are not blank, numbered from 1.
func Lines(payload []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(bytes.TrimPrefix(payload, []byte("\ufeff"))) {
			number++
			if line = bytes.TrimSpace(line); len(line) > 0 && !yield(number, line) {
				return
			}
		}
	}
}

// Append adds a valid observation as one line, with its newline.
func Append(dst []byte, observation *contracts.Observation) []byte {
	buffer := bytes.NewBuffer(dst)
	if err := json.MarshalWrite(buffer, observation, writing); err != nil {
		// Only a number that is not finite fails, and protojson has a spelling for those that Parse refuses by name.
		return append(appendProto(dst, observation, protojson.MarshalOptions{UseProtoNames: true}), '\n')
	}
	return append(buffer.Bytes(), '\n')
}

// AppendMessage adds an event, a status or another published message, with no newline.
// Fields at their zero value are written too, and equal messages give equal bytes.
func AppendMessage(dst []byte, message proto.Message) []byte {
	return appendProto(dst, message, protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true})
}

func appendProto(dst []byte, message proto.Message, options protojson.MarshalOptions) []byte {
	encoded, err := options.Marshal(message)
	if err != nil {
		encoded, _ = json.Marshal(map[string]string{"error": err.Error()}, writing)
	}
	// protojson varies its white space on purpose.
	value := jsontext.Value(encoded)
	_ = value.Compact()
	return append(dst, value...)
}
