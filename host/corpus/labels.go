package corpus

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
)

// Label is one stretch of one person's speech.
type Label struct {
	// Start and End are seconds on the recording's clock.
	Start, End float64
	// Speaker is empty where it is not known.
	Speaker string
	// Addressee is an agent, a person, group or other, or empty for unlabelled.
	Addressee string
	// Kind is KindTurn, KindBackchannel or empty.
	Kind string
}

// The kinds of label.
const (
	KindTurn        = "turn"
	KindBackchannel = "backchannel"
)

const (
	// MaxLabelsBytes is the size of the largest labels file.
	MaxLabelsBytes = 64 << 20
	// maxTitleLines is how far down the header may be.
	maxTitleLines = 50
	maxSeconds    = 1e11
)

var columns = []string{"start", "end", "speaker", "addressee", "kind"}

// ReadLabels reads a labels file, in the order of its rows.
func ReadLabels(path string) ([]Label, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxLabelsBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(text) > MaxLabelsBytes {
		return nil, fmt.Errorf("%s: a labels file may have %d MB at most", path, MaxLabelsBytes>>20)
	}
	labels, err := parseLabels(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return labels, nil
}

// WriteLabels replaces a labels file in one step. It refuses a label that ReadLabels would.
func WriteLabels(path string, labels []Label) error {
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	_ = writer.Write(columns)
	for i, label := range labels {
		if err := label.Validate(); err != nil {
			return fmt.Errorf("%s: label %d: %w", path, i+1, err)
		}
		_ = writer.Write([]string{formatSeconds(label.Start), formatSeconds(label.End), label.Speaker, label.Addressee, label.Kind})
	}
	writer.Flush()
	return maybe.WriteFile(path, text.Bytes(), 0o644)
}

func formatSeconds(seconds float64) string {
	return strconv.FormatFloat(contracts.FromSeconds(seconds).Seconds(), 'f', -1, 64)
}

// Blank is true of a row that only marks speech which nobody has labelled yet.
func (l Label) Blank() bool { return l.Speaker == "" && l.Addressee == "" && l.Kind == "" }

// Validate says what is wrong with a label, if anything.
func (l Label) Validate() error {
	if !(math.Abs(l.Start) < maxSeconds && math.Abs(l.End) < maxSeconds) {
		return fmt.Errorf("start %v and end %v must be seconds on the recording's clock", l.Start, l.End)
	}
	if l.End < l.Start {
		return fmt.Errorf("end %v is before start %v", l.End, l.Start)
	}
	if l.Speaker != "" {
		if err := jsonl.ValidID(l.Speaker); err != nil {
			return fmt.Errorf("speaker: %w", err)
		}
	}
	if l.Addressee != "" && !isReserved(l.Addressee) {
		if err := jsonl.ValidID(l.Addressee); err != nil {
			return fmt.Errorf("addressee: %w", err)
		}
	}
	if l.Kind != "" && l.Kind != KindTurn && l.Kind != KindBackchannel {
		return fmt.Errorf("kind %q is not %s, %s or empty", l.Kind, KindTurn, KindBackchannel)
	}
	return nil
}

func isReserved(addressee string) bool {
	return addressee == contracts.Group || addressee == contracts.Other
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parseLabels starts each error with its line number.
func parseLabels(text string) ([]Label, error) {
	head, body, err := findHeader(lineEnds.Replace(text))
	if err != nil {
		return nil, err
	}
	reader := newRowReader(body, head.separator)
	labels := []Label{}
	for {
		row, err := reader.Read()
		var malformed *csv.ParseError
		if errors.As(err, &malformed) {
			return nil, fmt.Errorf("%d: %w", head.line+malformed.StartLine, malformed.Err)
		}
		if err != nil {
			return labels, nil
		}
		if isBlank(row) {
			continue
		}
		label, err := head.label(row)
		if err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("%d: %w", head.line+line, err)
		}
		labels = append(labels, label)
	}
}

func newRowReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func isBlank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

// header is the row that names the columns.
type header struct {
	line      int
	separator rune
	names     []string
}

// findHeader skips titles, and takes the separator that splits a line into the column names.
func findHeader(text string) (head header, body string, err error) {
	for head.line = 1; head.line <= maxTitleLines && text != ""; head.line++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, head.separator = range ",;\t|" {
			head.names, _ = newRowReader(strings.ToLower(line), head.separator).Read()
			for i, name := range head.names {
				head.names[i] = strings.TrimSpace(name)
			}
			if slices.Contains(head.names, "start") && slices.Contains(head.names, "end") {
				return head, text, head.check()
			}
		}
	}
	return head, "", fmt.Errorf("1: no header; the labels must follow a line that reads %s", strings.Join(columns, ","))
}

func (h header) check() error {
	for _, name := range columns {
		first := slices.Index(h.names, name)
		if first < 0 {
			return fmt.Errorf("%d: no %s column; the header needs %s", h.line, name, strings.Join(columns, ","))
		}
		if slices.Contains(h.names[first+1:], name) {
			return fmt.Errorf("%d: two columns are named %s", h.line, name)
		}
	}
	return nil
}

func (h header) label(row []string) (label Label, err error) {
	if len(row) > len(h.names) && !isBlank(row[len(h.names):]) {
		return label, fmt.Errorf("%d cells under a header of %d; with decimal commas, separate cells by semicolons", len(row), len(h.names))
	}
	cell := func(name string) string {
		if i := slices.Index(h.names, name); i < len(row) {
			return strings.TrimSpace(row[i])
		}
		return ""
	}
	label = Label{Speaker: cell("speaker"), Addressee: cell("addressee"), Kind: strings.ToLower(cell("kind"))}
	if lower := strings.ToLower(label.Addressee); isReserved(lower) {
		label.Addressee = lower
	}
	if label.Start, err = ParseSeconds(cell("start")); err != nil {
		return label, fmt.Errorf("start: %w", err)
	}
	if label.End, err = ParseSeconds(cell("end")); err != nil {
		return label, fmt.Errorf("end: %w", err)
	}
	return label, label.Validate()
}

// clockTime matches minutes and seconds, with hours or without.
var clockTime = regexp.MustCompile(`^(?:(\d{1,6}):)?(\d{1,8}):([0-5]\d(?:\.\d*)?)$`)

// ParseSeconds reads 62.5, 1:02.5 or 0:01:02.5, with a decimal point or a decimal comma.
func ParseSeconds(cell string) (float64, error) {
	text := strings.Replace(cell, ",", ".", 1)
	if parts := clockTime.FindStringSubmatch(text); parts != nil {
		total := 0.0
		for _, part := range parts[1:] {
			value, _ := strconv.ParseFloat(part, 64) // Absent hours are 0.
			total = 60*total + value
		}
		return contracts.FromSeconds(total).Seconds(), nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(seconds) < maxSeconds) {
		return 0, fmt.Errorf("%q is not a time; write seconds as 1234.5 or 20:34.5", cell)
	}
	return seconds, nil
}
