// Package files opens the user's files: plain, gzip or zstd, by name or on standard input.
package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/klauspost/compress/zstd"

	"github.com/ttlsim/ttlsim/model"
)

// Stdin is the name that stands for standard input.
const Stdin = "-"

// Label returns what messages call a file.
func Label(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// A Stream is a file's contents, decompressed.
type Stream struct {
	*bufio.Reader
	closers []io.Closer
}

// Close closes the file.
func (s *Stream) Close() error {
	for _, c := range slices.Backward(s.closers) {
		c.Close() // nothing was written
	}
	return nil
}

// Open opens a file for one reading, which stops once ctx is done.
func Open(ctx context.Context, path string) (*Stream, error) {
	f, err := openRaw(path)
	if err != nil {
		return nil, err
	}
	return decompress(ctx, Label(path), f)
}

func openRaw(path string) (*os.File, error) {
	if path == Stdin {
		return os.Stdin, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, blame(path, err)
	}
	return f, nil
}

// blame makes an error about a file the user's to mend. It keeps its cause.
func blame(name string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &model.InputError{Where: name, Problem: err.Error(), Cause: err}
}

// interruptible stops a read that is waiting on a pipe, as well as a long one.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(buf []byte) (int, error) {
	type result struct {
		n   int
		err error
	}
	done := make(chan result, 1)
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	go func() {
		n, err := r.from.Read(buf)
		done <- result{n, err}
	}()
	select {
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	case got := <-done:
		return got.n, got.err
	}
}

const bufferBytes = 256 << 10

func decompress(ctx context.Context, name string, raw io.ReadCloser) (*Stream, error) {
	s := &Stream{bufio.NewReaderSize(interruptible{ctx, raw}, bufferBytes), []io.Closer{raw}}
	magic, err := s.Peek(4)
	var inner io.ReadCloser
	switch {
	case errors.Is(err, io.EOF):
		err = nil
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		inner, err = gzip.NewReader(s.Reader)
	case string(magic) == "\x28\xb5\x2f\xfd" || string(magic) == "\x50\x2a\x4d\x18": // pzstd starts with a frame to skip
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(s.Reader, zstd.WithDecoderMaxWindow(2<<30)); err == nil {
			inner = decoder.IOReadCloser()
		}
	}
	if err != nil {
		s.Close()
		return nil, blame(name, err)
	}
	if inner != nil {
		s.Reader, s.closers = bufio.NewReaderSize(inner, bufferBytes), append(s.closers, inner)
	}
	return s, nil
}
