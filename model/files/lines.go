package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ttlsim/ttlsim/model"
)

const maxTextBytes = 4 << 20

var lineEnd = regexp.MustCompile(`\r*\n|\r`)

// Lines returns an error with the first lines, if there are too many to be INFO or configuration.
func Lines(name string, from io.Reader) ([]string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil:
		err = model.Errorf(fmt.Sprintf("%s: offset %d", name, len(text)), "%v; the file is cut short or corrupt", err)
	case len(text) > maxTextBytes || bytes.ContainsRune(text, 0):
		text, err = text[:min(len(text), 4096)], model.Errorf(name+": offset 0", Unrecognised)
	}
	return lineEnd.Split(strings.ReplaceAll(string(text), "\u00a0", " "), -1), err
}

// Unrecognised is the advice for a file that is none of those that describe a server.
const Unrecognised = "this is not an RDB dump, INFO output or server configuration; unpack any archive but gzip and zstd first"
