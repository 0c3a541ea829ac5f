package cli

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ttlsim/ttlsim/model"
)

// manifestName lists the checksums of what ttlsim wrote into a folder. It may replace those files,
// and no others.
const manifestName = ".ttlsim-files"

// checkFolder refuses, before any work is done, a name that cannot be a folder.
func checkFolder(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() || errors.Is(err, syscall.ENOTDIR) {
		return model.Errorf("--out", "%s is a file or is inside one; name a folder", dir)
	}
	return nil
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// writeFolder puts all of the files into dir, or none.
func writeFolder(ctx context.Context, dir string, files map[string][]byte) error {
	listed, _ := os.ReadFile(filepath.Join(dir, manifestName)) // absent means empty
	sums := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		if sum, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok {
			sums[name] = sum
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			if existing, err := os.ReadFile(path); err != nil || checksum(existing) != sums[name] && checksum(existing) != checksum(files[name]) {
				return model.Errorf("--out", "%s is not as ttlsim left it, so nothing was written; move it or choose another folder", path)
			}
		}
		sums[name] = checksum(files[name])
	}
	files[manifestName] = nil
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		files[manifestName] = fmt.Appendf(files[manifestName], "%s  %s\n", sums[name], name)
	}
	return replaceFiles(ctx, dir, files)
}

// writeNew writes one file, unless something else is already there.
func writeNew(ctx context.Context, flag, path string, content []byte) error {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0) {
		if info.Size() == int64(len(content)) {
			if existing, _ := os.ReadFile(path); bytes.Equal(existing, content) {
				return nil
			}
		}
		return model.Errorf(flag, "%s is already there, so nothing was written; move it or choose another name", path)
	}
	return replaceFiles(ctx, filepath.Dir(path), map[string][]byte{filepath.Base(path): content})
}

// replaceFiles writes the files aside, then moves them into place.
func replaceFiles(ctx context.Context, dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, ".ttlsim-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for name, content := range files {
		if err := errors.Join(ctx.Err(), os.WriteFile(filepath.Join(staging, name), content, 0o666)); err != nil {
			return err
		}
	}
	for name := range files {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
