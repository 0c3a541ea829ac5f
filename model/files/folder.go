package files

import (
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/rdb"
	"github.com/ttlsim/ttlsim/model/trace"
)

// A Folder is model.Files for the scenarios in one folder. It looks through each file once.
type Folder struct {
	ctx    context.Context
	dir    string
	traces map[string]*model.Trace
	dumps  map[string]*model.Dump
}

// In returns the files that are named relative to dir. Looking through one stops once ctx is done.
func In(ctx context.Context, dir string) *Folder {
	return &Folder{ctx, dir, map[string]*model.Trace{}, map[string]*model.Dump{}}
}

// Trace implements model.Files.
func (f *Folder) Trace(path string) (*model.Trace, error) {
	return inspected(f, f.traces, path, trace.Inspect)
}

// Dump implements model.Files.
func (f *Folder) Dump(path string) (*model.Dump, error) {
	return inspected(f, f.dumps, path, rdb.Inspect)
}

func inspected[T any](f *Folder, known map[string]*T, path string, inspect func(context.Context, model.File) (*T, error)) (*T, error) {
	if path != Stdin && !filepath.IsAbs(path) {
		path = filepath.Join(f.dir, path)
	}
	if known[path] != nil {
		return known[path], nil
	}
	file, err := rereadable(path)
	if err != nil {
		return nil, err
	}
	found, err := inspect(f.ctx, file)
	if err == nil {
		known[path] = found
	}
	return found, err
}

// rereadable keeps a file open, at its present length, so that a capture that is still growing
// reads the same each time.
func rereadable(path string) (model.File, error) {
	name := Label(path)
	f, err := openRaw(path)
	if err != nil {
		return model.File{}, err
	}
	info, err := f.Stat()
	if err != nil {
		return model.File{}, blame(name, err)
	}
	if !info.Mode().IsRegular() {
		return spooled(name, f)
	}
	return model.File{Name: name, Open: func(ctx context.Context) (io.ReadCloser, error) {
		return decompress(ctx, name, io.NopCloser(io.NewSectionReader(f, 0, info.Size())))
	}}, nil
}

// spooled copies a pipe as it is first read, to a file that has no name, so that nothing is left
// behind however the process ends.
func spooled(name string, pipe io.Reader) (model.File, error) {
	spool, err := os.CreateTemp("", "ttlsim-")
	if err != nil {
		return model.File{}, err
	}
	_ = os.Remove(spool.Name()) // Windows refuses, and there it stays among the temporary files
	var read atomic.Bool
	return model.File{Name: name, Open: func(ctx context.Context) (io.ReadCloser, error) {
		if read.Swap(true) {
			return decompress(ctx, name, io.NopCloser(io.NewSectionReader(spool, 0, math.MaxInt64)))
		}
		return decompress(ctx, name, io.NopCloser(io.TeeReader(pipe, spool)))
	}}, nil
}
