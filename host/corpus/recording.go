package corpus

import (
	"bytes"
	"compress/gzip"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// WriteRecording replaces a recording with the given JSON lines in one step, compressed if its name ends in .gz.
func WriteRecording(path string, lines []byte) error {
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		// Writes to a buffer cannot fail.
		_, _ = writer.Write(lines)
		_ = writer.Close()
		lines = packed.Bytes()
	}
	return maybe.WriteFile(path, lines, 0o644)
}
